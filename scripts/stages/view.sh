# the pages of tg view in Chromium, and its DOT in Graphviz
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages chromium chromium-driver fonts-dejavu-core graphviz python3-pytest \
  python3-selenium
install_library "$scratch/prefix"
build_with_pkg_config "$scratch/prefix" "$scratch/prefix/bin/make_samples" -Wall -Wextra -Werror \
  tests/view/make_samples.c

# Debian's Python, which has those packages. Chromium keeps files in the home folder.
HOME=$scratch PATH=$scratch/prefix/bin:$PATH /usr/bin/python3 -B -m pytest --quiet \
  -p no:cacheprovider --basetemp "$scratch/pytest" tests/view
