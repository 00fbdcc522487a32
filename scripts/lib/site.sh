# shellcheck shell=bash
# For the stages that have sourced wheel.sh, and called need_test_environment.

# Puts on PYTHONPATH the packages in scripts/lib/NAME.txt. They lie apart from the environment, since
# conda-forge's PyTorch holds protobuf to one version.
need_site() {
  local site=${builds:?}/$1 list=scripts/lib/$1.txt
  if ! cmp -s "$list" "$site/installed.txt"; then
    say "Installing $(xargs <"$list") in $site"
    rm -rf "$site"
    pip_install --no-compile --target "$site" -r "$list"
    cp "$list" "$site/installed.txt"
  fi
  export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$site
}
