#include "codegen/gpu/source.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "codegen/gpu/ranges.h"
#include "codegen/gpu/spelling.h"

namespace tg {
namespace gpu {
namespace {

constexpr char matrix_product_macro[] = R"(#ifndef MATRIX_PRODUCT
#define MATRIX_PRODUCT(type, c0, c1, c2, c3, a0, a1, a2, a3, b0, b1) \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 " \
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3) \
               : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1))
#endif
)";

DType in_memory(DType dtype) { return dtype == DType::Bool ? DType::UInt8 : dtype; }

class Renderer {
 public:
  Renderer(const LoopTree& tree, const Gpu& gpu)
      : tree_(tree), gpu_(gpu), spell_(gpu.dialect), ranges_(ranges_of(tree)) {}

  GpuSource run() {
    std::string body;
    size_t depth = 1;
    for (int32_t i = 0; i < std::ssize(tree_.instructions); ++i) {
      const Kind kind = tree_.instructions[i].kind;
      if (kind == Kind::Constant) continue;
      if (kind == Kind::End || kind == Kind::Else) --depth;
      body += concat(std::string(2 * depth, ' '), statement(i), "\n");
      if (kind == Kind::Loop || kind == Kind::If || kind == Kind::Else) ++depth;
    }
    return {concat(multiplies_matrices_ ? matrix_product_macro : "", heading(), shared_memory(),
                   body, "}\n"),
            {buffers_.begin(), buffers_.end()},
            {scalars_.begin(), scalars_.end()},
            checks_};
  }

 private:
  const char* global() const { return spell_.pick("__global ", ""); }

  std::string heading() const {
    const bool opencl = gpu_.dialect == Dialect::OpenCl;
    std::vector<std::string> parameters;
    std::string offsets;
    for (const int slot : buffers_) {
      parameters.push_back(concat(global(), "char* buffer", slot));
      if (!opencl) continue;
      parameters.push_back(concat("long offset", slot));
      offsets += concat("  buffer", slot, " += offset", slot, ";\n");
    }
    for (const int slot : scalars_) {
      parameters.push_back(concat(spell_.type(DType::Int64), " scalar", slot));
    }
    if (checks_) parameters.push_back(concat(global(), "int* fault"));
    const std::string qualifiers =
        opencl ? concat("#pragma OPENCL FP_CONTRACT OFF\n",
                        gpu_.has_float64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                        "__kernel __attribute__((reqd_work_group_size(", tree_.threads,
                        ", 1, 1))) void")
               : concat("extern \"C\" __global__ void __launch_bounds__(", tree_.threads, ")");
    return concat(qualifiers, "\n", gpu_entry, "(", join(parameters), ") {\n", offsets);
  }

  // Aligned, so that the compiler can join neighbouring loads.
  std::string shared_memory() const {
    if (shared_dtypes_.empty()) return "";
    std::string members;
    for (const DType dtype : shared_dtypes_) {
      members +=
          concat(spell_.type(dtype), " ", dtype, "s[", tree_.shared_bytes / size_of(dtype), "]; ");
    }
    return concat("  ", spell_.pick("__local", "__shared__"), " union { ", members,
                  "} scratch __attribute__((aligned(16)));\n");
  }

  Term term(int32_t value) const {
    if (value == no_value) return {};
    const Instruction& line = tree_.instructions[value];
    return {
        line.kind == Kind::Constant ? spell_.literal({line.dtype, line.imm}) : concat("v", value),
        line.dtype, ranges_[value]};
  }
  std::string name(int32_t value) const { return term(value).text; }

  std::string declared(int32_t value) const {
    const DType dtype = tree_.instructions[value].dtype;
    const bool narrow = dtype == DType::Int64 && fits_int32(ranges_[value]);
    return concat(spell_.type(narrow ? DType::Int32 : dtype), " ", name(value));
  }

  std::string place(const Instruction& access) {
    const DType dtype = in_memory(access.dtype);
    if (access.imm == scratch_buffer) {
      shared_dtypes_.insert(dtype);
      return concat("scratch.", dtype, "s[", name(access.a), "]");
    }
    buffers_.insert(static_cast<int>(access.imm));
    return concat("((", global(), spell_.type(dtype), "*)buffer", access.imm, ")[", name(access.a),
                  "]");
  }

  std::string expression(int32_t value) {
    const Instruction& line = tree_.instructions[value];
    switch (line.kind) {
      case Kind::Argument:
        scalars_.insert(static_cast<int>(line.imm));
        return spell_.convert(Op::Bitcast, {concat("scalar", line.imm), DType::Int64}, line.dtype);
      case Kind::TaskBegin: return spell_.pick("get_group_id(0)", "blockIdx.x");
      case Kind::Thread: return spell_.pick("get_local_id(0)", "threadIdx.x");
      case Kind::Variable:
      case Kind::Read: return name(line.a);
      case Kind::Load:
        return line.c == no_value ? place(line) : concat(name(line.c), " ? ", place(line), " : 0");
      case Kind::Exchange:
        return concat("__shfl_xor_sync(0xffffffffu, ", size_of(line.dtype) < 4 ? "(int)" : "",
                      name(line.a), ", ", line.imm, ")");
      default: ensure(line.kind == Kind::Compute, "an instruction has no spelling on a GPU");
    }
    if (line.op == Op::Cast || line.op == Op::Bitcast) {
      return spell_.convert(line.op, term(line.a), line.dtype);
    }
    return spell_.compute(line.op, term(value), term(line.a), term(line.b), term(line.c));
  }

  std::string matrix_product(const Instruction& line) {
    multiplies_matrices_ = true;
    std::vector<std::string> operands = {line.dtype == DType::Float16 ? "\"f16\"" : "\"bf16\""};
    for (const auto& [first, count] : {std::pair(line.a, 4), {line.b, 4}, {line.c, 2}}) {
      for (int i = 0; i < count; ++i) operands.push_back(name(first + i));
    }
    return concat("MATRIX_PRODUCT(", join(operands), ");");
  }

  std::string statement(int32_t index) {
    const Instruction& line = tree_.instructions[index];
    switch (line.kind) {
      case Kind::Store:
        return concat(line.c == no_value ? "" : concat("if (", name(line.c), ") "), place(line),
                      " = ", name(line.d), ";");
      case Kind::Write: return concat(name(line.a), " = ", name(line.b), ";");
      case Kind::Loop:
        return concat(line.imm > 0 ? concat("_Pragma(\"unroll ", line.imm, "\") ") : "", "for (",
                      declared(index), " = ", name(line.a), "; ", name(index), " < ", name(line.b),
                      "; ++", name(index), ") {");
      case Kind::If: return concat("if (", name(line.a), ") {");
      case Kind::Else: return "} else {";
      case Kind::End: return "}";
      case Kind::Fault: checks_ = true; return concat("if (", name(line.a), ") *fault = 1;");
      case Kind::Barrier: return spell_.pick("barrier(CLK_LOCAL_MEM_FENCE);", "__syncthreads();");
      case Kind::MatrixProduct: return matrix_product(line);
      default: return concat(declared(index), " = ", expression(index), ";");
    }
  }

  const LoopTree& tree_;
  const Gpu& gpu_;
  Spelling spell_;
  std::vector<Range> ranges_;
  // What the body turns out to use.
  std::set<int> buffers_;
  std::set<int> scalars_;
  std::set<DType> shared_dtypes_;
  bool checks_ = false;
  bool multiplies_matrices_ = false;
};

}  // namespace
}  // namespace gpu

GpuSource render(const LoopTree& tree, const Gpu& gpu) { return gpu::Renderer(tree, gpu).run(); }

}  // namespace tg
