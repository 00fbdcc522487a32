# A script that joins OBJECTS into OUTPUT, and hides every symbol in it but those of tg.h.

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

list(FILTER OBJECTS INCLUDE REGEX "[.]o$") # CMake lists the precompiled header too
# Without their groups, or the final link would drop the templates that the program has as well.
run(${LINKER} -r --force-group-allocation -o ${OUTPUT} ${OBJECTS})

# GCC makes the static data of inline functions "unique", which objcopy hides only once it is weak.
run(${NM} --defined-only --extern-only ${OUTPUT})
string(REGEX MATCHALL " u [^\n]+" unique "${output}")
list(TRANSFORM unique REPLACE "^ u " "--weaken-symbol=")
run(${OBJCOPY} ${unique} ${OUTPUT})
run(${OBJCOPY} --wildcard --keep-global-symbol=tg_* ${OUTPUT})
