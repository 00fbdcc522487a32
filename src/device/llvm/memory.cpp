// No address is marked inbounds: those of masked lanes and of prefetches may lie anywhere, and
// with 64-bit indices the mark would gain nothing.
#include "device/llvm/memory.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/MC/MCSubtargetInfo.h>

#include "device/llvm/arithmetic.h"
#include "schedule/target.h"

namespace tg::plugin {
namespace {

using llvm::Value;
using Builder = llvm::IRBuilder<>;

llvm::Type* memory_type(Builder& builder, DType dtype, int32_t lanes) {
  return llvm_type(builder.getContext(), {dtype == DType::Bool ? DType::UInt8 : dtype, lanes});
}

llvm::Align alignment(const Access& access) { return llvm::Align(size_of(access.type.dtype)); }

Value* advance(Builder& builder, const Access& access, Value* pointer, Value* elements) {
  return builder.CreateGEP(memory_type(builder, access.type.dtype, 1), pointer, elements);
}

bool is_contiguous(const Access& access) {
  if (lanes_of(access.index) > 1) return false;
  const auto* stride = llvm::dyn_cast_or_null<llvm::ConstantInt>(access.stride);
  return access.type.lanes == 1 || access.stride == nullptr ||
         (stride != nullptr && stride->isOne());
}

// Of lane 0, or of every lane if the index is a vector.
Value* address(Builder& builder, const Access& access) {
  return advance(builder, access, access.buffer, access.index);
}

// For a strided access, in scalar registers: cheaper than taking a vector of addresses apart.
Value* lane_address(Builder& builder, const Access& access, Value* start, int32_t lane) {
  return advance(builder, access, start, builder.CreateMul(access.stride, builder.getInt64(lane)));
}

Value* lane_addresses(Builder& builder, const Access& access) {
  Value* first = address(builder, access);
  if (lanes_of(first) > 1) return first;
  Value* strides = builder.CreateVectorSplat(access.type.lanes, access.stride);
  return advance(builder, access, first,
                 builder.CreateMul(strides, builder.CreateStepVector(strides->getType())));
}

std::optional<int64_t> constant_stride(const Access& access) {
  const auto* stride = llvm::dyn_cast_or_null<llvm::ConstantInt>(access.stride);
  if (stride == nullptr || access.type.lanes == 1 || lanes_of(access.index) > 1) return {};
  return stride->getSExtValue();
}

// Loads the stretch that holds the lanes in whole vectors, and picks them out. The last vector goes
// back over the one before, so that nothing past the last lane is read.
Value* load_near_lanes(Builder& builder, const Access& access, int stride) {
  const int lanes = access.type.lanes;
  llvm::Type* type = memory_type(builder, access.type.dtype, lanes);
  const int lowest = std::min(0, (lanes - 1) * stride);
  const int length = (lanes - 1) * std::abs(stride) + 1;
  llvm::SmallVector<Value*> vectors;
  llvm::SmallVector<int> places(lanes);
  for (int done = 0; done < length; done += lanes) {
    const int first = lowest + std::min(done, length - lanes);
    llvm::SmallVector<int> owners(lanes, lanes);  // of each element; `lanes` stands for none
    for (int lane = 0; lane < lanes; ++lane) {
      const int place = lane * stride - first;
      if (place < 0 || place >= lanes) continue;
      owners[place] = lane;
      places[lane] = done + place;
    }
    Value* start = advance(builder, access, address(builder, access), builder.getInt64(first));
    if (access.mask == nullptr) {
      vectors.push_back(builder.CreateAlignedLoad(type, start, alignment(access)));
      continue;
    }
    Value* none = llvm::Constant::getNullValue(access.mask->getType());
    vectors.push_back(builder.CreateMaskedLoad(
        type, start, alignment(access), builder.CreateShuffleVector(access.mask, none, owners),
        llvm::Constant::getNullValue(type)));
  }
  return builder.CreateShuffleVector(llvm::concatenateVectors(builder, vectors), places);
}

// Here and in store_lanes, a mask has a bit for each lane.
Value* load_lanes(Builder& builder, const Access& access) {
  llvm::Type* type = memory_type(builder, access.type.dtype, access.type.lanes);
  Value* result = llvm::Constant::getNullValue(type);
  const llvm::Align align = alignment(access);
  if (const auto stride = constant_stride(access); stride && is_near_stride(*stride)) {
    return load_near_lanes(builder, access, static_cast<int>(*stride));
  }
  if (access.mask != nullptr) {
    return is_contiguous(access) ? builder.CreateMaskedLoad(type, address(builder, access), align,
                                                            access.mask, result)
                                 : builder.CreateMaskedGather(type, lane_addresses(builder, access),
                                                              align, access.mask, result);
  }
  Value* start = address(builder, access);
  if (is_contiguous(access)) return builder.CreateAlignedLoad(type, start, align);
  if (lanes_of(start) > 1) return builder.CreateMaskedGather(type, start, align);
  for (int32_t lane = 0; lane < access.type.lanes; ++lane) {
    Value* source = lane_address(builder, access, start, lane);
    Value* element = builder.CreateAlignedLoad(type->getScalarType(), source, align);
    result = builder.CreateInsertElement(result, element, lane);
  }
  return result;
}

void store_lanes(Builder& builder, const Access& access, Value* value) {
  const llvm::Align align = alignment(access);
  if (is_contiguous(access) && access.mask != nullptr) {
    builder.CreateMaskedStore(value, address(builder, access), align, access.mask);
  } else if (is_contiguous(access)) {
    builder.CreateAlignedStore(value, address(builder, access), align);
  } else if (access.mask != nullptr || lanes_of(access.index) > 1) {
    builder.CreateMaskedScatter(value, lane_addresses(builder, access), align, access.mask);
  } else {
    Value* start = address(builder, access);
    for (int32_t lane = 0; lane < access.type.lanes; ++lane) {
      Value* element = builder.CreateExtractElement(value, lane);
      builder.CreateAlignedStore(element, lane_address(builder, access, start, lane), align);
    }
  }
}

// How many lanes are on, as an int32, if they are plainly the first ones; else null.
Value* leading_lanes(Builder& builder, Value* mask) {
  const int32_t lanes = lanes_of(mask);
  if (auto* known = llvm::dyn_cast<llvm::Constant>(mask)) {
    int32_t count = 0;
    for (int32_t lane = 0; lane < lanes; ++lane) {
      if (known->getAggregateElement(lane)->isOneValue() && count++ != lane) return nullptr;
    }
    return builder.getInt32(count);
  }
  auto* test = llvm::dyn_cast<llvm::ICmpInst>(mask);
  if (test == nullptr || test->getPredicate() != llvm::CmpInst::ICMP_SLT ||
      test->getOperand(0) !=
          builder.CreateStepVector(llvm::FixedVectorType::get(builder.getInt32Ty(), lanes))) {
    return nullptr;
  }
  Value* limit = llvm::getSplatValue(test->getOperand(1));
  if (limit == nullptr) return nullptr;
  limit = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, limit, builder.getInt32(0));
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, limit, builder.getInt32(lanes));
}

// One plain store for each bit of the count. AMD's masked store takes tens of cycles, and Arm has
// none.
void store_in_pieces(Builder& builder, const Access& access, Value* value, Value* count) {
  Value* pointer = address(builder, access);
  llvm::Function* function = builder.GetInsertBlock()->getParent();
  for (int32_t piece = access.type.lanes; piece >= 1; piece /= 2) {
    const auto lanes_from = [&](int32_t first) {
      return builder.CreateShuffleVector(value, llvm::createSequentialMask(first, piece, 0));
    };
    Value* lower = lanes_from(0);
    Value* stored = builder.CreateAnd(count, piece);
    Value* wanted = builder.CreateIsNotNull(stored);
    auto* taken = llvm::BasicBlock::Create(builder.getContext(), "piece", function);
    auto* after = llvm::BasicBlock::Create(builder.getContext(), "stored", function);
    builder.CreateCondBr(wanted, taken, after);
    builder.SetInsertPoint(taken);
    builder.CreateAlignedStore(lower, pointer, alignment(access));
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
    if (piece < lanes_of(value)) value = builder.CreateSelect(wanted, lanes_from(piece), lower);
    pointer = advance(builder, access, pointer, stored);
  }
}

// Calls `emit` with the access, or, if one bit masks all its lanes, under a branch on that bit
// and without the mask. What `emit` returns, if anything, is zero when the branch is not taken.
template <class Emit>
Value* under_uniform_mask(Builder& builder, Access access, Emit emit) {
  Value* condition = access.mask;
  if (condition != nullptr && lanes_of(condition) > 1) condition = llvm::getSplatValue(condition);
  if (condition == nullptr) return emit(access);

  llvm::BasicBlock* before = builder.GetInsertBlock();
  auto* taken = llvm::BasicBlock::Create(builder.getContext(), "unmasked", before->getParent());
  auto* after = llvm::BasicBlock::Create(builder.getContext(), "accessed", before->getParent());
  builder.CreateCondBr(condition, taken, after);
  builder.SetInsertPoint(taken);
  access.mask = nullptr;
  Value* value = emit(access);
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
  if (value == nullptr) return nullptr;
  llvm::PHINode* merged = builder.CreatePHI(value->getType(), 2);
  merged->addIncoming(llvm::Constant::getNullValue(value->getType()), before);
  merged->addIncoming(value, taken);
  return merged;
}

}  // namespace

Value* emit_load(Builder& builder, const Access& access) {
  // Lanes that share one element load it once, if any of them wants it.
  const bool shared =
      constant_stride(access) == 0 && access.mask != nullptr && lanes_of(access.mask) > 1;
  Access whole = access;
  if (shared) whole.mask = builder.CreateOrReduce(access.mask);
  Value* value = under_uniform_mask(builder, whole,
                                    [&](const Access& rest) { return load_lanes(builder, rest); });
  if (shared) {
    value =
        builder.CreateSelect(access.mask, value, llvm::Constant::getNullValue(value->getType()));
  }
  return access.type.dtype == DType::Bool ? builder.CreateIsNotNull(value) : value;
}

void emit_store(Builder& builder, const Access& access, Value* value,
                const llvm::TargetMachine& machine) {
  if (access.type.dtype == DType::Bool) {
    value = builder.CreateZExt(value, memory_type(builder, DType::Bool, access.type.lanes));
  }
  under_uniform_mask(builder, access, [&](const Access& rest) -> Value* {
    const bool slow = rest.mask != nullptr && is_contiguous(rest) &&
                      !(machine.getTargetTriple().isX86() &&
                        machine.getMCSubtargetInfo()->checkFeatures("+avx512f"));
    if (Value* count = slow ? leading_lanes(builder, rest.mask) : nullptr) {
      store_in_pieces(builder, rest, value, count);
    } else {
      store_lanes(builder, rest, value);
    }
    return nullptr;
  });
}

void emit_prefetch(Builder& builder, const Access& access) {
  Value* for_reading = builder.getInt32(0);
  Value* into_every_level = builder.getInt32(3);
  Value* as_data = builder.getInt32(1);
  Value* target = address(builder, access);
  if (lanes_of(target) > 1) target = builder.CreateExtractElement(target, uint64_t{0});
  builder.CreateIntrinsic(llvm::Intrinsic::prefetch, {target->getType()},
                          {target, for_reading, into_every_level, as_data});
}

}  // namespace tg::plugin
