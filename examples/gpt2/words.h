/* Cuts text into the words within which GPT-2 merges bytes. */
#ifndef WORDS_H
#define WORDS_H

#include <stddef.h>

/* The bytes of the first word of a text that is not empty. A word is the ending of a contraction,
 * a run of letters, of digits or of other signs with perhaps one space in front, or white space. */
size_t word_length(const char *text, const char *end);

#endif
