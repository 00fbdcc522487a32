#include "console.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "../support/support.h"

static const char usage[] =
    "Usage: similarity --model DIR [OPTION...] SENTENCE SENTENCE...\n"
    "Prints how close in meaning each further sentence is to the first, from -1 to 1.\n"
    "  --model DIR     onnx/model.onnx or model.onnx, config.json and vocab.txt\n"
    "  --file FILE     take the sentences from the lines of a file; - is stdin\n"
    "  --weights TYPE  store the matrices as float32, float16, bfloat16 or int8 (float32)\n"
    "  --save FILE     save the compiled model, with its machine code\n"
    "  --saved FILE    run such a file, which must be one that you trust, with no compiler\n"
    "  --vectors       print each sentence's embedding instead\n"
    "  --ids           print each sentence's tokens instead\n"
    "  --help          show this text\n";

struct options parse_options(int argc, char **argv) {
  static const struct option known[] = {{"model", required_argument, NULL, 'm'},
                                        {"file", required_argument, NULL, 'f'},
                                        {"weights", required_argument, NULL, 'w'},
                                        {"save", required_argument, NULL, 's'},
                                        {"saved", required_argument, NULL, 'l'},
                                        {"vectors", no_argument, NULL, 'v'},
                                        {"ids", no_argument, NULL, 'i'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  struct options o = {0};
  for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (letter) {
      case 'm': o.model = optarg; break;
      case 'f': o.file = optarg; break;
      case 'w': o.weights = parse_weights(optarg) == TG_FLOAT32 ? NULL : optarg; break;
      case 's': o.save = optarg; break;
      case 'l': o.saved = optarg; break;
      case 'v': o.vectors = true; break;
      case 'i': o.ids = true; break;
      case 'h': fputs(usage, stdout); exit(0);
      default: refuse("bad option");
    }
  }
  o.sentences = argv + optind;
  o.count = argc - optind;
  if (!o.model) refuse("--model is needed");
  if (o.saved && (o.weights || o.save)) refuse("--saved goes with neither --weights nor --save");
  if (o.file && o.count > 0) refuse("give sentences or --file, not both");
  return o;
}
