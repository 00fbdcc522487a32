// The plans and machine code that a file may hold for a function. See docs/format.md.
#pragma once

#include "format/json.h"
#include "format/reader.h"
#include "format/writer.h"
#include "runtime/execution/native.h"

namespace tg::format {

// For each processor that the options ask for. What `stored` has is not compiled again.
void write_machine_code(Writer& out, Context& context, const Executable& executable,
                        const StoredCode& stored);
// Only the processors' names, unless the options say trust=on.
StoredCode read_machine_code(Reader& in, const Function& function, size_t scalars);
void describe_machine_code(const Json& entry, const StoredCode& stored);

// The kernels' names as they were when saved, so that listing them needs no scheduler.
void write_kernel_names(Writer& out, const Executable& executable);
Names read_kernel_names(Reader& in);
void describe_kernel_names(const Json& entry, const Names& names);

void write_function(Writer& out, const Function& function);
Function read_function(Reader& in);

}  // namespace tg::format
