#include "console.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "../support/support.h"

static const char usage[] =
    "Usage: gpt2 --model DIR [OPTION...] PROMPT\n"
    "Continues a text with GPT-2, and reports the speed on stderr.\n"
    "  --model DIR        config.json, model.safetensors, and the tokenizer's files\n"
    "  --file FILE        take the prompt from a file; - is stdin\n"
    "  --tokens N         the most tokens to add (50)\n"
    "  --weights TYPE     store the matrices as float32, float16, bfloat16 or int8 (float32)\n"
    "  --temperature X    sample at this temperature; 0 takes the likeliest token (0)\n"
    "  --top-k N          sample among the N likeliest tokens (40)\n"
    "  --seed N           of the samples (0)\n"
    "  --ids              print the tokens' numbers instead of their text\n"
    "  --perplexity FILE  print the perplexity of a text instead of continuing one\n"
    "  --help             show this text\n";

struct options parse_options(int argc, char **argv) {
  static const struct option known[] = {{"model", required_argument, NULL, 'm'},
                                        {"file", required_argument, NULL, 'f'},
                                        {"tokens", required_argument, NULL, 'n'},
                                        {"weights", required_argument, NULL, 'w'},
                                        {"temperature", required_argument, NULL, 't'},
                                        {"top-k", required_argument, NULL, 'k'},
                                        {"seed", required_argument, NULL, 's'},
                                        {"ids", no_argument, NULL, 'i'},
                                        {"perplexity", required_argument, NULL, 'p'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  struct options o = {.weights = TG_FLOAT32, .tokens = 50, .top_k = 40};
  int files = 0;
  for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (letter) {
      case 'm': o.model = optarg; break;
      case 'f':
      case 'p':
        o.file = optarg;
        o.perplexity = letter == 'p';
        ++files;
        break;
      case 'n': o.tokens = parse_integer("--tokens", optarg, 0, INT_MAX); break;
      case 'w': o.weights = parse_weights(optarg); break;
      case 't': o.temperature = parse_number("--temperature", optarg, 0, 100); break;
      case 'k': o.top_k = parse_integer("--top-k", optarg, 1, INT_MAX); break;
      case 's': o.seed = parse_integer("--seed", optarg, 0, INT_MAX); break;
      case 'i': o.ids = true; break;
      case 'h': fputs(usage, stdout); exit(0);
      default: refuse("bad option");
    }
  }
  if (!o.model) refuse("--model is needed");
  if (files + argc - optind != 1) refuse("give one prompt, in quotes, or one file");
  o.prompt = argv[optind];
  return o;
}

static void give_up_waiting(struct printer *p) {
  if (p->waiting_count > 0) fputs("\xEF\xBF\xBD", stdout);
  p->waiting_count = 0;
}

static void print_byte(struct printer *p, uint8_t byte) {
  const bool continues = (byte & 0xC0) == 0x80;
  if (!continues) give_up_waiting(p);
  p->waiting[p->waiting_count++] = byte;
  if (p->waiting_count < utf8proc_utf8class[p->waiting[0]]) return;
  int32_t character;
  if (utf8proc_iterate(p->waiting, p->waiting_count, &character) > 0) {
    fwrite(p->waiting, 1, p->waiting_count, stdout);
    p->waiting_count = 0;
  }
  give_up_waiting(p);
}

void print_token(struct printer *printer, int32_t token) {
  if (printer->ids) {
    printf(printer->started ? " %d" : "%d", token);
  } else if ((size_t)token < printer->vocabulary->count) { /* a model may have spare rows */
    const struct piece *piece = &printer->vocabulary->pieces[token];
    for (size_t i = 0; i < piece->size; ++i) print_byte(printer, piece->bytes[i]);
  }
  printer->started = true;
  fflush(stdout);
}

void finish_printing(struct printer *printer) {
  give_up_waiting(printer);
  putchar('\n');
  fflush(stdout);
}
