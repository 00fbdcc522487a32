#include "device/llvm/check.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace tg::plugin {
namespace {

// Far beyond any register file, and within what LLVM's code generators can represent.
constexpr int32_t most_lanes = 1024;
constexpr int64_t most_unrolling = 1024;
constexpr ValueType index_type{DType::Int64, 1};
constexpr ValueType flag_type{DType::Bool, 1};

std::string type_name(ValueType type) { return concat(type.dtype, 'x', type.lanes); }

// Whether a Compute of `op` is defined for operands of this dtype.
bool takes(Op op, DType dtype) {
  switch (op) {
    case Op::Sqrt:
    case Op::Floor: return is_float(dtype);
    case Op::Mod:
    case Op::Shl:
    case Op::Shr: return is_integer(dtype);
    case Op::And:
    case Op::Or:
    case Op::Xor: return !is_float(dtype);
    case Op::Neg:
    case Op::Sub:
    case Op::Div: return dtype != DType::Bool;
    case Op::Weak:
    case Op::FloorDiv:
    case Op::Checked: return false;
    default: return is_elementwise(op) && !is_math_function(op);
  }
}

class Checker {
 public:
  explicit Checker(std::span<const Instruction> kernel) : kernel_(kernel) {}

  std::vector<ValueType> run() {
    for (const Instruction& instruction : kernel_) {
      in_scope_.push_back(true);
      types_.push_back(visit(instruction));
    }
    require(blocks_.empty(), "a block has no End");
    return std::move(types_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(Code::Internal, "instruction ", types_.size(), " of the loop tree: ", parts...);
  }

  void require(bool condition, const char* otherwise) const {
    if (!condition) refuse(otherwise);
  }

  ValueType visible(int32_t index) const {
    if (index < 0 || static_cast<size_t>(index) >= types_.size() || !in_scope_[index] ||
        types_[index].dtype == DType::Void) {
      refuse("operand ", index, " is not a value in scope");
    }
    return types_[index];
  }

  ValueType value(int32_t index) const {
    const ValueType type = visible(index);
    require(kernel_[index].kind != Kind::Variable, "a Variable is used without a Read");
    return type;
  }

  ValueType variable(int32_t index) const {
    const ValueType type = visible(index);
    require(kernel_[index].kind == Kind::Variable, "its operand is not a Variable");
    return type;
  }

  void expect(int32_t index, ValueType wanted) const {
    const ValueType type = value(index);
    if (type != wanted) {
      refuse("operand ", index, " is ", type_name(type), ", not ", type_name(wanted));
    }
  }

  void expect_mask(int32_t index, int32_t lanes) const {
    if (value(index) != flag_type) expect(index, {DType::Bool, lanes});
  }

  ValueType declared(const Instruction& in) const {
    require(in.dtype > DType::Void && in.dtype <= DType::Float64, "it has no dtype");
    require(!is_half(in.dtype) ||
                (in.dtype == DType::Float16 && in.kind == Kind::Compute && in.op == Op::Bitcast),
            "half-precision dtypes are not supported");
    if (in.lanes > most_lanes || !std::has_single_bit(static_cast<uint32_t>(in.lanes)) ||
        in.lanes < 1) {
      refuse(in.lanes, " lanes are not a power of two up to ", most_lanes);
    }
    return {in.dtype, in.lanes};
  }

  ValueType compute(const Instruction& in) const {
    const ValueType result = declared(in);
    require(is_elementwise(in.op), "its operation is not elementwise");
    const bool converts = in.op == Op::Cast || in.op == Op::Bitcast || is_comparison(in.op);
    const ValueType operand{converts ? value(in.a).dtype : in.dtype, in.lanes};
    if (!takes(in.op, operand.dtype)) refuse(in.op, " is not defined for ", operand.dtype);
    require(!is_comparison(in.op) || in.dtype == DType::Bool, "a comparison gives a bool");
    require(in.op != Op::Bitcast || size_of(in.dtype) == size_of(operand.dtype),
            "a bitcast changes the size");
    if (in.op == Op::Where) {
      expect_mask(in.a, in.lanes);
    } else {
      expect(in.a, operand);
    }
    if (arity(in.op) > 1) expect(in.b, operand);
    if (arity(in.op) > 2) expect(in.c, operand);
    return result;
  }

  void access(const Instruction& in, int32_t lanes) const {
    require(in.imm >= scratch_buffer, "its buffer's slot is negative");
    if (value(in.a) != index_type) {
      expect(in.a, {DType::Int64, lanes});
      require(in.b == no_value, "a vector of indices takes no stride");
    }
    if (in.b != no_value) expect(in.b, index_type);
    if (in.c != no_value) expect_mask(in.c, lanes);
  }

  void close_block() {
    require(!blocks_.empty(), "no block is open");
    std::fill(in_scope_.begin() + static_cast<ptrdiff_t>(blocks_.back()), in_scope_.end(), false);
    blocks_.pop_back();
  }

  ValueType visit(const Instruction& in) {
    switch (in.kind) {
      case Kind::Constant: return declared(in);
      case Kind::Argument:
        require(in.imm >= 0, "its slot is negative");
        require(declared(in) == index_type || declared(in) == ValueType{DType::Float64, 1},
                "an Argument is a scalar int64 or float64");
        return declared(in);
      case Kind::TaskBegin:
      case Kind::TaskEnd: return index_type;
      case Kind::Lanes: require(is_integer(in.dtype), "Lanes are integers"); return declared(in);
      case Kind::Splat: expect(in.a, {declared(in).dtype, 1}); return declared(in);
      case Kind::Compute: return compute(in);
      case Kind::Combine:
        require(is_reducer(in.op), "lanes are combined by add, mul, max or min");
        return {value(in.a).dtype, 1};
      case Kind::Shuffle:
        expect(in.a, declared(in));
        expect(in.b, declared(in));
        require(in.imm > -in.lanes && in.imm < in.lanes &&
                    std::has_single_bit(static_cast<uint64_t>(std::abs(in.imm))),
                "its blocks do not divide its lanes");
        return declared(in);
      case Kind::Load: access(in, declared(in).lanes); return declared(in);
      case Kind::Store: access(in, value(in.d).lanes); return {};
      case Kind::Prefetch: access(in, declared(in).lanes); return {};
      case Kind::Variable: return value(in.a);
      case Kind::Read: return variable(in.a);
      case Kind::Write: expect(in.b, variable(in.a)); return {};
      case Kind::Loop:
        expect(in.a, index_type);
        expect(in.b, index_type);
        require(in.imm >= 0 && in.imm <= most_unrolling, "its unroll count is out of range");
        blocks_.push_back(types_.size());
        return index_type;
      case Kind::If:
        expect(in.a, flag_type);
        blocks_.push_back(types_.size());
        return {};
      case Kind::Else:
        require(!blocks_.empty() && kernel_[blocks_.back()].kind == Kind::If, "an Else has no If");
        close_block();
        blocks_.push_back(types_.size());
        return {};
      case Kind::End: close_block(); return {};
      case Kind::Fault: expect_mask(in.a, value(in.a).lanes); return {};
      default: refuse("its kind is unknown");
    }
  }

  std::span<const Instruction> kernel_;
  std::vector<ValueType> types_;
  std::vector<bool> in_scope_;
  std::vector<size_t> blocks_;  // the instructions that opened the blocks around this one
};

}  // namespace

std::vector<ValueType> check(std::span<const Instruction> kernel) { return Checker(kernel).run(); }

}  // namespace tg::plugin
