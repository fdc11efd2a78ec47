/* The misses of a large channel. Each is one of 16 tokens and perhaps some plain bits. Tokens go
 * through rANS (Duda 2013), with chances counted in earlier frames, so no table is ever sent. */
#include "codec/points.h"

enum { SCALE_BITS = 11, SCALE = 1 << SCALE_BITS, STATES = 4, LEAST_STATE = 1 << 16 };
enum { DIRECT_TOKENS = 12, CONTEXT_BYTES = 128 };

/* Where each token's values start, and how many plain bits tell them apart; the last has a count.
 */
static const uint8_t FIRST[POINT_TOKENS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32, 96};
static const uint8_t EXTRA_BITS[POINT_TOKENS] = {[12] = 2, [13] = 4, [14] = 6};

typedef struct {
    uint16_t start, width;
} interval;

typedef struct {
    interval intervals[POINT_CONTEXTS * POINT_TOKENS];
    uint32_t seen[POINT_CONTEXTS * POINT_TOKENS];
    uint8_t model[CONTEXT_BYTES], shift[CONTEXT_BYTES];
} tables;

static void build_tables(const point_track *track, tables *all) {
    memset(all->seen, 0, sizeof all->seen);
    for (unsigned context = 0; context < CONTEXT_BYTES; context++) {
        all->model[context] = (uint8_t)point_model_of(context);
        all->shift[context] = (uint8_t)point_shift(context);
    }
    for (size_t model = 0; model < POINT_CONTEXTS; model++) {
        uint64_t weights[POINT_TOKENS], total = 0, below = 0;
        for (unsigned token = 0; token < POINT_TOKENS; token++)
            total += weights[token] = (uint64_t)track->counts[model][token] + (16 >> token / 2);
        for (unsigned token = 0, start = 0; token < POINT_TOKENS; token++) {
            below += weights[token];
            unsigned end = (unsigned)(below * (SCALE - POINT_TOKENS) / total) + token + 1;
            all->intervals[model * POINT_TOKENS + token] =
                (interval){(uint16_t)start, (uint16_t)(end - start)};
            start = end;
        }
    }
}

static inline unsigned token_of(uint32_t value) {
    return value < DIRECT_TOKENS ? value : 12U + (value >= 16) + (value >= 32) + (value >= 96);
}

static uint32_t code_rest(frame_coder *coder, unsigned token, unsigned shift, uint32_t miss) {
    uint32_t beyond = (miss >> shift) - FIRST[token];
    beyond = token + 1 == POINT_TOKENS ? code_count(coder, beyond)
                                       : code_bits(coder, beyond, EXTRA_BITS[token]);
    return (FIRST[token] + beyond) << shift | code_bits(coder, miss, shift);
}

static inline uint32_t put_token(uint32_t state, interval token, uint16_t **words) {
    bool full = state >> (32 - SCALE_BITS) >= token.width;
    (*words)[-1] = (uint16_t)state;
    *words -= full;
    state >>= full ? 16 : 0;
    return (state / token.width << SCALE_BITS) + state % token.width + token.start;
}

/* rANS writes backward; it borrows the room past the range coder's bytes for that. */
static void write_tokens(frame_coder *coder, point_track *track, size_t count, tables *all) {
    uint8_t *tokens = track->contexts + count;
    for (size_t i = 0; i < count; i++) {
        unsigned context = track->contexts[i],
                 token = token_of(track->misses[i] >> all->shift[context]);
        all->seen[all->model[context] * POINT_TOKENS + token]++;
        tokens[i] = (uint8_t)token;
    }
    size_t room = (count + 2 * STATES + 2) * sizeof(uint16_t);
    buffer *scratch = coder->ranged;
    uint8_t *memory = buffer_reserve(scratch, room + 1);
    if (!coder_got_memory(coder, memory))
        return;
    uint16_t *end = (uint16_t *)(void *)(memory + scratch->size % 2 + room), *words = end;
    uint32_t states[STATES] = {LEAST_STATE, LEAST_STATE, LEAST_STATE, LEAST_STATE};
#define PUT(i, lane)                                                                               \
    states[lane] = put_token(                                                                      \
        states[lane], all->intervals[all->model[track->contexts[i]] * POINT_TOKENS + tokens[i]],   \
        &words)
    size_t i = count;
    for (; i % STATES; i--)
        PUT(i - 1, (i - 1) % STATES);
    for (; i; i -= STATES)
        for (size_t lane = STATES; lane--;)
            PUT(i - STATES + lane, lane);
#undef PUT
    words -= 2 * STATES;
    memcpy(words, states, sizeof states);
    code_count(coder, (uint32_t)(end - words));
    code_bytes(coder, words, (size_t)(end - words) * sizeof *words);
    for (i = 0; i < count; i++)
        if (tokens[i] >= DIRECT_TOKENS || all->shift[track->contexts[i]])
            code_rest(coder, tokens[i], all->shift[track->contexts[i]], track->misses[i]);
}

typedef struct {
    const uint8_t *at, *last; /* a damaged frame reads its last word again and again */
    const tables *all;
    uint8_t (*slots)[SCALE];
} word_reader;

static inline uint32_t get_token(word_reader *in, uint32_t state, unsigned context,
                                 uint32_t *token) {
    unsigned model = in->all->model[context];
    *token = in->slots[model][state % SCALE];
    interval found = in->all->intervals[model * POINT_TOKENS + *token];
    state = found.width * (state >> SCALE_BITS) + state % SCALE - found.start;
    uint16_t word = 0;
    memcpy(&word, in->at < in->last ? in->at : in->last, sizeof word);
    uint32_t empty = state < LEAST_STATE;
    in->at += sizeof word * empty;
    return state << 16 * empty | (word & -empty);
}

static void read_tokens(frame_coder *coder, point_track *track, size_t count, tables *all) {
    uint32_t states[STATES], *misses = track->misses, words = code_count(coder, 0);
    if (!coder_expect(coder, words >= 2 * STATES && words <= count + 2 * STATES))
        return;
    const uint8_t *bytes = code_bytes(coder, NULL, words * sizeof(uint16_t)),
                  *contexts = track->contexts;
    if (!bytes)
        return;
    uint8_t slots[POINT_CONTEXTS][SCALE];
    for (size_t i = 0; i < POINT_CONTEXTS * POINT_TOKENS; i++)
        memset(slots[i / POINT_TOKENS] + all->intervals[i].start, (int)(i % POINT_TOKENS),
               all->intervals[i].width);
    memcpy(states, bytes, sizeof states);
    word_reader in = {bytes + sizeof states, bytes + (words - 1) * sizeof(uint16_t), all, slots};
    size_t i = 0;
    for (; i + STATES <= count && in.at <= in.last + 2; i += STATES)
        for (size_t lane = 0; lane < STATES; lane++)
            states[lane] = get_token(&in, states[lane], contexts[i + lane], &misses[i + lane]);
    for (; i < count && in.at <= in.last + 2; i++)
        states[i % STATES] = get_token(&in, states[i % STATES], contexts[i], &misses[i]);
    if (!coder_expect(coder, in.at == in.last + 2))
        return;
    for (i = 0; i < count; i++) {
        all->seen[all->model[contexts[i]] * POINT_TOKENS + misses[i]]++;
        if (misses[i] >= DIRECT_TOKENS || contexts[i] >= 8 * POINT_FRACTIONS)
            misses[i] = code_rest(coder, misses[i], all->shift[contexts[i]], 0);
    }
}

void points_code_tokens(frame_coder *coder, point_track *track, size_t count) {
    tables all;
    build_tables(track, &all);
    (coder->reading ? read_tokens : write_tokens)(coder, track, count, &all);
    /* A context that is seldom used remembers for longer. */
    for (size_t model = 0; model < POINT_CONTEXTS; model++) {
        uint32_t *counts = track->counts[model];
        uint64_t total = 0;
        for (size_t token = 0; token < POINT_TOKENS; token++)
            total += counts[token];
        for (size_t token = 0; token < POINT_TOKENS; token++)
            counts[token] = (total > 1024 ? counts[token] / 2 : counts[token]) +
                            all.seen[model * POINT_TOKENS + token];
    }
}
