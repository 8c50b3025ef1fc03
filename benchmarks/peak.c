// Prints how many 32-bit additions and exclusive-ors one core can do in a second, in its widest vectors.
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#if defined __AVX512F__
enum { BYTES = 64 };
#elif defined __AVX2__
enum { BYTES = 32 };
#else
enum { BYTES = 16 };
#endif
enum { CHAINS = 7, STEPS = 10000000 };  // enough independent chains to fill every pipe, and few enough for registers
typedef uint32_t Lanes __attribute__((vector_size(BYTES)));

int main(int argc, char **argv) {
    Lanes a[CHAINS], b[CHAINS], all = {0};
    for (int i = 0; i < CHAINS; i++)
        for (int lane = 0; lane < BYTES / 4; lane++) a[i][lane] = argc + i * lane, b[i][lane] = argc * lane + i;
    clock_t start = clock();
    for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < CHAINS; i++) a[i] += b[i], b[i] ^= a[i];
    double elapsed = (double)(clock() - start) / CLOCKS_PER_SEC;
    for (int i = 0; i < CHAINS; i++) all += b[i];
    uint32_t sum = 0;
    for (int lane = 0; lane < BYTES / 4; lane++) sum += all[lane];
    printf("%.0f %u\n", 2.0 * CHAINS * STEPS * (BYTES / 4) / elapsed, sum);  // the sum keeps the loop alive
}
