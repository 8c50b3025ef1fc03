"""Times calls of the public API, in whichever environment runs this file. A line of JSON asks, and a line answers."""

import json
import sys
from time import perf_counter

import gorilla_sim as gs

for line in sys.stdin:
    command, table, options, calls = json.loads(line)
    start = perf_counter()
    for _ in range(calls):
        found = getattr(getattr(gs, command)(**options), table)  # a table may be worked out only when it is read
    print(json.dumps([(perf_counter() - start) / calls, found.head(10).to_dict("list")]), flush=True)
