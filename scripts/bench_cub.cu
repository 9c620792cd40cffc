// CUB's times for the jobs of `kernels/benches/parallel.rs`, by the same method.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <random>
#include <vector>

constexpr int CALLS = 100;
constexpr int WARM_UP_ROUNDS = 2;
constexpr int ROUNDS = 7;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

unsigned *noise(int len, unsigned mask) {
  static std::mt19937 random(1);
  std::vector<unsigned> words(len);
  std::generate(words.begin(), words.end(), [&] { return random() & mask; });
  unsigned *buffer;
  check(cudaMalloc(&buffer, len * sizeof(unsigned)));
  check(cudaMemcpy(buffer, words.data(), len * sizeof(unsigned), cudaMemcpyHostToDevice));
  return buffer;
}

// With no scratch memory, a call of CUB's only says how much it needs.
template <class Call> void measure(const char *job, int log, const char *name, Call call) {
  void *scratch = nullptr;
  size_t bytes = 0;
  check(call(scratch, bytes));
  check(cudaMalloc(&scratch, bytes));
  std::vector<double> times;
  for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    auto started = std::chrono::steady_clock::now();
    for (int turn = 0; turn < CALLS; turn++) {
      check(call(scratch, bytes));
    }
    check(cudaDeviceSynchronize());
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - started;
    times.push_back(time.count() / CALLS);
  }
  std::sort(times.begin() + WARM_UP_ROUNDS, times.end());
  std::printf("%s, 2^%d/%s\t%.4f\tµs\n", job, log, name, times[WARM_UP_ROUNDS + ROUNDS / 2]);
  check(cudaFree(scratch));
}

struct IsOdd {
  __device__ bool operator()(unsigned word) const { return word % 2 == 1; }
};

void jobs(int log) {
  int len = 1 << log;
  unsigned *x = noise(len, ~0u);
  unsigned *keep = noise(len, 1);
  unsigned *y = noise(len, 0);
  unsigned *values = noise(len, 0);
  unsigned *sorted_values = noise(len, 0);
  unsigned *total = noise(1, 0);

  measure("sort keys", log, "CUB",
          [&](void *scratch, size_t &bytes) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, x, y, len); });
  measure("sort pairs", log, "CUB", [&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, x, y, values, sorted_values, len);
  });
  measure("reduce", log, "CUB",
          [&](void *scratch, size_t &bytes) { return cub::DeviceReduce::Sum(scratch, bytes, x, total, len); });
  measure("maximum", log, "CUB",
          [&](void *scratch, size_t &bytes) { return cub::DeviceReduce::Max(scratch, bytes, x, total, len); });
  measure("scan", log, "CUB",
          [&](void *scratch, size_t &bytes) { return cub::DeviceScan::ExclusiveSum(scratch, bytes, x, y, len); });
  measure("compact", log, "CUB", [&](void *scratch, size_t &bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, x, keep, y, total, len);
  });
  measure("compact", log, "CUB, with no flags", [&](void *scratch, size_t &bytes) {
    return cub::DeviceSelect::If(scratch, bytes, x, y, total, len, IsOdd());
  });
}

int main() {
  jobs(25);
  jobs(20);
}
