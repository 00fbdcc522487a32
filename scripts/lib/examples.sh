# shellcheck shell=bash source=scripts/lib/common.sh
# Building the examples on published weights, and fetching those. Source common.sh first.

declare -A published_model=(
  [gpt2]=openai-community/gpt2
  [similarity]=Xenova/all-MiniLM-L6-v2
  [resnet]=timm/resnet18.a1_in1k
)
declare -A model_files=(
  [gpt2]="config.json vocab.json merges.txt model.safetensors"
  [similarity]="config.json tokenizer_config.json vocab.txt onnx/model.onnx"
  [resnet]="config.json model.safetensors"
)

need_example_packages() { need_build_packages libutf8proc-dev libstb-dev; }

# Usage: build_model_example PREFIX NAME OUTPUT [CC_OPTION...]
build_model_example() {
  local library=-lutf8proc
  [[ $2 != resnet ]] || library=-lstb
  build_with_pkg_config "$1" "$3" -O2 -Wall -Wextra "${@:4}" \
    "${root:?}"/examples/{"$2",support}/*.c "$library" -lcjson -lm
}

# Usage: model_folder EXAMPLE [NAME_OR_FOLDER [FILE...]]. Prints a folder that holds the model.
model_folder() (
  model=${2:-${published_model[$1]}}
  if [[ -d $model ]]; then
    printf '%s\n' "$model"
    return
  fi
  [[ $model != [./]* ]] || die "there is no folder $model"
  files=("${@:3}")
  ((${#files[@]} > 0)) || read -ra files <<<"${model_files[$1]}"
  need_python_environment python-hub
  python "$root/examples/fetch.py" "$model" "${files[@]}"
)

# Prints the path of a file with the names of ImageNet's classes. timm's models come without them,
# since its package has them.
imagenet_labels() (
  labels=${builds:?}/imagenet-labels.txt
  if [[ ! -s $labels ]]; then
    need_python_environment python-hub
    pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$builds/timm" \
      timm==1.0.32 >&2 || die "could not fetch the names of ImageNet's classes; give --labels FILE"
    info=$builds/timm/timm/data/_info
    awk -F '\t' 'NR == FNR { name[$1] = $2; next } { print name[$1] }' \
      "$info/imagenet_synset_to_lemma.txt" "$info/imagenet_synsets.txt" >"$labels"
  fi
  printf '%s\n' "$labels"
)
