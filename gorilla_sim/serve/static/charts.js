// Lines with their intervals, drawn by uPlot in the page's own colours.

import { colourOf } from "./dom.js";

const FONT = "12px system-ui, sans-serif";
const charts = new Map(); // by their boxes

const css = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

// Each line has a `colour`, and a `value`, `low` and `high` at each x. `at` is the index of a point to mark.
// With `dots` there is nothing between one x and the next, so they are not joined.
export function drawChart(box, chart) {
  if (!charts.has(box)) sizes.observe(box);
  charts.get(box)?.plot?.destroy();
  const drawable = window.uPlot && box.clientWidth && chart.x.length; // uPlot does not load in the locale "C"
  charts.set(box, { chart, plot: drawable ? plot(box, chart) : undefined });
}

function plot(box, { x, lines, xText, yText, at, dots, yRange }) {
  const axis = (text, more) => ({
    stroke: css("--muted"),
    font: FONT,
    grid: { stroke: css("--line"), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map(text),
    ...more,
  });
  const series = lines.flatMap(({ colour }) => {
    const [stroke, edge] = [css(colourOf(colour)), { width: 0, points: { show: false }, spanGaps: true, ...(dots && { paths: () => null }) }];
    const filter = dots ? undefined : () => (at === undefined ? [] : [at]);
    return [{ ...edge, stroke, width: 2.5, points: { show: true, size: 9, fill: stroke, filter } }, edge, edge];
  });
  const mark = ({ ctx, bbox, valToPos }) => {
    ctx.fillStyle = css("--edge");
    ctx.fillRect(bbox.left, valToPos(0, "y", true), yRange ? bbox.width : 0, 1);
    if (at !== undefined) ctx.fillRect(valToPos(x[at], "x", true) - 1, bbox.top, 2, bbox.height);
    for (const { colour, low, high } of dots ? lines : []) {
      ctx.fillStyle = css(colourOf(colour));
      x.forEach((value, index) => {
        const [top, bottom] = [high, low].map((ends) => valToPos(ends[index], "y", true));
        ctx.fillRect(valToPos(value, "x", true) - uPlot.pxRatio, top, 2 * uPlot.pxRatio, bottom - top);
      });
    }
  };
  const settings = {
    width: box.clientWidth,
    height: box.clientHeight,
    padding: [10, 14, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false, range: [x[0], Math.max(x.at(-1), x[0] + 1)] }, y: yRange ? { range: yRange } : {} },
    axes: [axis(xText, { size: 24, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500] }), axis(yText, { size: 42, space: 26 })],
    series: [{}, ...series],
    bands: lines.map(({ colour }, at) => ({ series: [3 * at + 3, 3 * at + 2], fill: `${css(colourOf(colour))}24` })),
    hooks: { drawAxes: [mark] },
  };
  return new uPlot(settings, [x, ...lines.flatMap(({ value, low, high }) => [value, low, high])], box);
}

const redraw = (box) => drawChart(box, charts.get(box).chart);
const sizes = new ResizeObserver((changes) => changes.forEach(({ target }) => redraw(target)));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => [...charts.keys()].forEach(redraw));
