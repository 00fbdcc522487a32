// The passes for stages that run on a GPU, in the order in which they run.
#pragma once

#include "schedule/pipeline.h"

namespace tg {

// OpenCL promises a kernel only 1,024 bytes of parameters, and a buffer takes 16. This leaves room
// for the buffers that it writes, and for scalars.
constexpr size_t most_gpu_reads = 48;

// Puts float32 in the place of float64 on the devices that lack it.
void avoid_float64(Pipeline& pipeline);

// Before stages are merged. Computes contractions' operands where they are read if that is cheap,
// and stores those that are halves as halves.
void fuse_gpu_operands(Pipeline& pipeline);

// After layouts are chosen. Gives a tile to the contractions that gain from one.
void tile_for_gpus(Pipeline& pipeline);

// For split_reductions: into how many parts to cut a reduction, so that the card has enough to do.
double gpu_parts_for(const Gpu& gpu, const Node& reduction, const Kernel& kernel);

// Turns each sort into a few stages that merge ever longer runs.
void sort_by_merging(Pipeline& pipeline);

}  // namespace tg
