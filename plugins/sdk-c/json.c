// Reading the arguments where they lie, and quoting strings. The host sends only valid JSON.

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "toolcrib.h"

// A tc_value points at the first character of a value.
static const char *text_of(tc_value value) { return value ? (const char *)value : ""; }

static const char *skip_space(const char *at) { return at + strspn(at, " \t\r\n"); }

static const char *skip_string(const char *at) {
    for (at++; *at != '"'; at++)
        if (*at == '\\') at++;
    return at + 1;
}

tc_value tc_first(tc_value array) {
    if (*text_of(array) != '[') return NULL;
    const char *at = skip_space(text_of(array) + 1);
    return *at == ']' ? NULL : (tc_value)at;
}

tc_value tc_next(tc_value item) {
    int depth = 0;
    for (const char *at = text_of(item); *at && depth >= 0;) {
        if (*at == ',' && depth == 0) return (tc_value)skip_space(at + 1);
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return NULL;
}

static unsigned read_hex(const char *at) {
    return strtoul((char[]){at[0], at[1], at[2], at[3], 0}, NULL, 16);
}

static char *put_utf8(char *out, unsigned point) {
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = "\x00\xc0\xe0\xf0"[following] | point >> 6 * following;
    while (following--) *out++ = 0x80 | (point >> 6 * following & 0x3f);
    return out;
}

// NULL if the string holds a NUL.
static char *unescape(const char *at) {
    static const char letters[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
    const char *end = skip_string(at) - 1;
    char *text = calloc(end - at, 1), *out = text;
    for (at++; at < end; at++) {
        if (*at != '\\') {
            *out++ = *at;
        } else if (*++at != 'u') {
            *out++ = meanings[strchr(letters, *at) - letters];
        } else {
            unsigned point = read_hex(at + 1);
            at += 4;
            if (point >> 10 == 0xd800 >> 10) {
                point = 0x10000 + ((point & 0x3ff) << 10 | (read_hex(at + 3) & 0x3ff));
                at += 6;
            }
            if (point == 0) return NULL;
            out = put_utf8(out, point);
        }
    }
    return text;
}

tc_value tc_get(tc_value object, const char *key) {
    if (*text_of(object) != '{') return NULL;
    for (const char *at = skip_space(text_of(object) + 1); *at == '"';) {
        char *name = unescape(at);
        bool found = name && strcmp(name, key) == 0;
        free(name);
        tc_value value = (tc_value)skip_space(skip_space(skip_string(at)) + 1);
        if (found) return value;
        at = text_of(tc_next(value));
    }
    return NULL;
}

const char *tc_string(tc_value value, const char *otherwise) {
    if (*text_of(value) != '"') return otherwise;
    const char *text = unescape(text_of(value));
    if (!text) tc_error("An argument holds a NUL character, which this tool can't take.");
    return text ? text : "";
}

double tc_number(tc_value value, double otherwise) {
    char *end;
    double number = strtod(text_of(value), &end);
    return end == text_of(value) ? otherwise : number;
}

long long tc_integer(tc_value value, long long otherwise) {
    char *end;
    errno = 0;
    long long integer = strtoll(text_of(value), &end, 10);
    if (end == text_of(value)) return otherwise;
    if (errno == 0 && !strchr(".eE", *end)) return integer;
    double number = tc_number(value, 0);
    if (fabs(number) < 0x1p53 && number == trunc(number)) return number;
    tc_error("%g isn't an integer from %lld to %lld.", number, LLONG_MIN, LLONG_MAX);
    return otherwise;
}

bool tc_bool(tc_value value, bool otherwise) {
    char first = *text_of(value);
    return first == 't' || (first != 'f' && otherwise);
}

const char *tc_quote(const char *text) {
    char *quoted;
    size_t length;
    FILE *out = open_memstream(&quoted, &length);
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            fprintf(out, "\\u%04x", *at);
        else
            fputc(*at, out);
    }
    fputc('"', out);
    fclose(out);
    return quoted;
}
