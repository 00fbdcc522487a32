// A loop tree as text.
#include "base/text.h"
#include "codegen/codegen.h"
#include "ir/scalar.h"

namespace tg {
namespace {

class Printer {
 public:
  explicit Printer(std::span<const Instruction> code) : code_(code) {}

  std::string print() const {
    std::string text;
    size_t depth = 0;
    for (int32_t i = 0; i < std::ssize(code_); ++i) {
      const Kind kind = code_[i].kind;
      if (kind == Kind::Constant) continue;
      if (kind == Kind::End || kind == Kind::Else) --depth;
      text += concat(std::string(2 * depth, ' '), statement(i), "\n");
      if (kind == Kind::Loop || kind == Kind::If || kind == Kind::Else) ++depth;
    }
    return text;
  }

 private:
  std::string name(int32_t value) const {
    const Instruction& source = code_[value];
    return source.kind == Kind::Constant ? to_string(Scalar{source.dtype, source.imm})
                                         : concat("v", value);
  }

  std::string place(const Instruction& access) const {
    return concat(access.imm == scratch_buffer ? "scratch" : concat("buffer", access.imm), "[",
                  name(access.a), access.b == no_value ? "" : " by " + name(access.b), "]",
                  access.c == no_value ? "" : " where " + name(access.c));
  }

  std::string expression(const Instruction& line) const {
    switch (line.kind) {
      case Kind::Argument: return concat("argument", line.imm);
      case Kind::TaskBegin: return "first task";
      case Kind::TaskEnd: return "end of tasks";
      case Kind::Lanes: return "lanes";
      case Kind::Splat: return "splat " + name(line.a);
      case Kind::Combine: return concat(line.op, " of the lanes of ", name(line.a));
      case Kind::Shuffle:
        return concat("shuffle ", line.imm, " of ", name(line.a),
                      line.b == no_value ? "" : " and " + name(line.b));
      case Kind::Thread: return "thread";
      case Kind::Exchange: return concat(name(line.a), " of thread ^ ", line.imm);
      case Kind::Load: return place(line);
      case Kind::Variable: return "variable " + name(line.a);
      case Kind::Read: return name(line.a);
      default: break;
    }
    std::vector<std::string> operands;
    for (const int32_t operand : {line.a, line.b, line.c}) {
      if (operand != no_value) operands.push_back(name(operand));
    }
    return concat(line.op, "(", join(operands), ")");
  }

  std::string statement(int32_t index) const {
    const Instruction& line = code_[index];
    switch (line.kind) {
      case Kind::Store: return concat(place(line), " <- ", name(line.d));
      case Kind::Prefetch: return "prefetch " + place(line);
      case Kind::Write: return concat(name(line.a), " <- ", name(line.b));
      case Kind::Loop:
        return concat("for ", name(index), " in [", name(line.a), ", ", name(line.b), ")",
                      line.imm > 1 ? concat(" unroll ", line.imm) : "", " {");
      case Kind::If: return concat("if ", name(line.a), " {");
      case Kind::Else: return "} else {";
      case Kind::End: return "}";
      case Kind::Fault: return "fault if " + name(line.a);
      case Kind::Barrier: return "barrier";
      case Kind::MatrixProduct:
        return concat(name(line.a), "... += ", name(line.b), "... @ ", name(line.c), "...");
      default:
        return concat(name(index), ": ", line.dtype, line.lanes > 1 ? concat("x", line.lanes) : "",
                      " = ", expression(line));
    }
  }

  std::span<const Instruction> code_;
};

}  // namespace

std::string print_loop_tree(std::span<const Instruction> instructions) {
  return Printer(instructions).print();
}

}  // namespace tg
