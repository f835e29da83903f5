/* escort.py's rule, as a program in C:
 *
 *     cc -O2 -o escort strategies/escort.c
 *     takamatsu-sim check "program(command='./escort')"
 *
 * It looks for keys instead of parsing the JSON, which is enough for numbers: within a name, a
 * quotation mark is always escaped. A bot that reads the board needs a JSON library.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Move `*text` past the next `key`, and return whether there is one. */
static int skip_to(char **text, const char *key) {
    char *found = strstr(*text, key);
    if (found) *text = found + strlen(key);
    return found != NULL;
}

int main(void) {
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) {
        char *text = line;
        if (!skip_to(&text, "\"type\": \"move\"") || !skip_to(&text, "\"id\":")) continue;
        long id = strtol(text, NULL, 10), chosen = 0;
        double best = -1e30;
        skip_to(&text, "\"moves\": [");
        for (long move = 0; skip_to(&text, "}, \"gain\":"); move++) {
            double worth = strtod(text, NULL);
            skip_to(&text, "\"rival_gain\":");
            worth -= 0.5 * strtod(text, NULL);
            if (worth > best) best = worth, chosen = move;
        }
        printf("{\"id\": %ld, \"move\": %ld}\n", id, chosen);
        fflush(stdout);
    }
    free(line);
    return 0;
}
