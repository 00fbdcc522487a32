# Sets tg_version from tg.h, which states it for the library, its packages and the Python wheel.

set(header ${CMAKE_CURRENT_LIST_DIR}/../include/tg.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} tg_version REGEX "^#define TG_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM tg_version REPLACE ".* " "")
list(JOIN tg_version . tg_version)
