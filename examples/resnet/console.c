#include "console.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "../support/support.h"
#include "model.h"

static const char usage[] =
    "Usage: resnet --model DIR [OPTION...] [PICTURE...]\n"
    "       resnet --saved FILE [OPTION...] PICTURE...\n"
    "Prints the likeliest classes of JPEG, PNG, BMP or GIF pictures.\n"
    "  --model DIR    config.json and model.safetensors, as timm writes them\n"
    "  --labels FILE  the names of the model's classes, one a line; else they are numbered\n"
    "  --train DIR    first fine-tune on new classes: a folder of pictures for each\n"
    "  --stages N     how many of the last stages to train, beside the last layer: 0 to 4 (1)\n"
    "  --epochs N     passes over those pictures (5)\n"
    "  --save FILE    save the classifier, with its classes' names and its machine code\n"
    "  --saved FILE   run such a file, which must be one that you trust, with no compiler\n"
    "  --top N        how many classes to print (5)\n"
    "  --logits       print every class's logit instead, a line for each picture\n"
    "  --help         show this text\n";

struct options parse_options(int argc, char **argv) {
  static const struct option known[] = {{"model", required_argument, NULL, 'm'},
                                        {"labels", required_argument, NULL, 'n'},
                                        {"train", required_argument, NULL, 't'},
                                        {"stages", required_argument, NULL, 'u'},
                                        {"epochs", required_argument, NULL, 'e'},
                                        {"save", required_argument, NULL, 's'},
                                        {"saved", required_argument, NULL, 'l'},
                                        {"top", required_argument, NULL, 'k'},
                                        {"logits", no_argument, NULL, 'v'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  struct options o = {.top = 5, .stages = 1, .epochs = 5};
  for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (letter) {
      case 'm': o.model = optarg; break;
      case 'n': o.labels = optarg; break;
      case 't': o.train = optarg; break;
      case 'u': o.stages = parse_integer("--stages", optarg, 0, STAGES); break;
      case 'e': o.epochs = parse_integer("--epochs", optarg, 1, INT_MAX - 1); break;
      case 's': o.save = optarg; break;
      case 'l': o.saved = optarg; break;
      case 'k': o.top = parse_integer("--top", optarg, 1, INT_MAX); break;
      case 'v': o.logits = true; break;
      case 'h': fputs(usage, stdout); exit(0);
      default: refuse("bad option");
    }
  }
  o.pictures = argv + optind;
  if (!o.model == !o.saved) refuse("give either --model or --saved");
  if (o.saved && (o.train || o.labels || o.save)) {
    refuse("--saved goes with none of --train, --labels and --save");
  }
  if (o.train && o.labels) refuse("--train takes the classes' names from its folders");
  if (optind == argc && !o.save) refuse("give a picture, or --save");
  return o;
}
