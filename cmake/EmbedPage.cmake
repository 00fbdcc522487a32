# Run with -P. Joins the files of tg view's page, which are in SOURCE, and writes them to OUTPUT as
# a C++ array. The page's policy names its script and its style by their hashes.

# Each uses, as it loads, only those before it.
set(scripts text model views layout shapes canvas controls table kernels tensors details picture main)

function(policy_hash result text)
  set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hex "${text}")
  set(base64 "")
  # Three hexadecimal digits make two of base 64. The 64th stands alone.
  foreach(at RANGE 0 63 3)
    string(SUBSTRING "${hex}00" ${at} 3 digits)
    foreach(shift 6 0)
      math(EXPR place "(0x${digits} >> ${shift}) % 64")
      string(SUBSTRING ${alphabet} ${place} 1 character)
      string(APPEND base64 ${character})
    endforeach()
  endforeach()
  string(SUBSTRING ${base64} 0 43 base64)
  set(${result} "sha256-${base64}=" PARENT_SCOPE)
endfunction()

set(script "")
foreach(name IN LISTS scripts)
  file(READ "${SOURCE}/${name}.js" text)
  string(APPEND script "\n${text}")
endforeach()
file(READ "${SOURCE}/page.css" style)
policy_hash(script_hash "${script}")
policy_hash(style_hash "${style}")

file(READ "${SOURCE}/page.html" page)
foreach(part script_hash style_hash style script)
  string(REPLACE "@${part}@" "${${part}}" page "${page}")
endforeach()

# Not a string literal, whose length compilers may limit.
string(HEX "${page}" bytes)
string(REGEX REPLACE ".." "'\\\\x\\0'," bytes "${bytes}")
file(WRITE "${OUTPUT}" "namespace tg::cli {\nextern const char empty_page[] = {${bytes}0};\n}\n")
