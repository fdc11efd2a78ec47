/* Stands in for the one CUB class in use. Like CUB's, it has barriers inside, and its storage needs
 * one more before it is used again. */
#pragma once

#include <cuda_runtime.h>

namespace cub {

template <typename Value, int THREADS> class BlockScan {
  public:
    struct TempStorage {
        Value sums[THREADS + 1];
    };

    explicit BlockScan(TempStorage &storage) : sums(storage.sums) {
    }

    void ExclusiveSum(Value input, Value &output, Value &total) {
        sums[threadIdx.x + 1] = input;
        __syncthreads();
        if (threadIdx.x == 0) {
            sums[0] = 0;
            for (int i = 0; i < THREADS; i++)
                sums[i + 1] += sums[i];
        }
        __syncthreads();
        output = sums[threadIdx.x];
        total = sums[THREADS];
    }

  private:
    Value *sums;
};

} // namespace cub
