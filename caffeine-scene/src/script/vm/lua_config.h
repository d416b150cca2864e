/*
 * The engine's configuration of Lua, which makes its results independent of the C library, the
 * locale and addresses. lua.h includes this file as LUA_USER_H. Each source file of Lua first
 * defines a macro with its own name, such as lvm_c.
 */
#pragma once

/* These must be included before their functions are redefined. */
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Fixed seeds for string hashes and for the pivots of table.sort. */
#define luai_makeseed(L) 0x9e3779b9u
#define l_randomizePivot() (~0u)

/* Maths, implemented in math.rs. The remaining functions, such as sqrt and floor, are exact. */

double caffeine_lua_acos(double), caffeine_lua_asin(double), caffeine_lua_atan2(double, double),
    caffeine_lua_cos(double), caffeine_lua_cosh(double), caffeine_lua_exp(double),
    caffeine_lua_fmod(double, double), caffeine_lua_ldexp(double, int), caffeine_lua_log(double),
    caffeine_lua_log10(double), caffeine_lua_log2(double), caffeine_lua_pow(double, double),
    caffeine_lua_sin(double), caffeine_lua_sinh(double), caffeine_lua_tan(double),
    caffeine_lua_tanh(double);

#define acos(x) caffeine_lua_acos(x)
#define asin(x) caffeine_lua_asin(x)
#define atan2(y, x) caffeine_lua_atan2(y, x)
#define cos(x) caffeine_lua_cos(x)
#define cosh(x) caffeine_lua_cosh(x)
#define exp(x) caffeine_lua_exp(x)
#define fmod(x, y) caffeine_lua_fmod(x, y)
#define ldexp(x, exponent) caffeine_lua_ldexp(x, exponent)
#define log(x) caffeine_lua_log(x)
#define log10(x) caffeine_lua_log10(x)
#define log2(x) caffeine_lua_log2(x)
#define pow(x, y) caffeine_lua_pow(x, y)
#define sin(x) caffeine_lua_sin(x)
#define sinh(x) caffeine_lua_sinh(x)
#define tan(x) caffeine_lua_tan(x)
#define tanh(x) caffeine_lua_tanh(x)

/* Lua limits itself to C89 on Windows, where math.log(x, 2) would then not use log2. */
#if defined(lmathlib_c)
#undef LUA_USE_C89
#endif

/* Character classes, case and collation are those of the "C" locale. */

static inline int is_in_range(int c, int first, int last) { return first <= c && c <= last; }
static inline int is_ascii_lower(int c) { return is_in_range(c, 'a', 'z'); }
static inline int is_ascii_upper(int c) { return is_in_range(c, 'A', 'Z'); }
static inline int is_ascii_digit(int c) { return is_in_range(c, '0', '9'); }
static inline int is_ascii_graph(int c) { return is_in_range(c, '!', '~'); }
static inline int is_ascii_alpha(int c) { return is_ascii_lower(c) || is_ascii_upper(c); }
static inline int is_ascii_alnum(int c) { return is_ascii_alpha(c) || is_ascii_digit(c); }
static inline int is_ascii_cntrl(int c) { return is_in_range(c, 0, 31) || c == 127; }
static inline int is_ascii_punct(int c) { return is_ascii_graph(c) && !is_ascii_alnum(c); }
static inline int is_ascii_space(int c) { return is_in_range(c, '\t', '\r') || c == ' '; }
static inline int to_ascii_lower(int c) { return is_ascii_upper(c) ? c - 'A' + 'a' : c; }
static inline int to_ascii_upper(int c) { return is_ascii_lower(c) ? c - 'a' + 'A' : c; }
static inline int is_ascii_xdigit(int c) {
  return is_ascii_digit(c) || is_in_range(to_ascii_lower(c), 'a', 'f');
}

#undef isalnum
#undef isalpha
#undef iscntrl
#undef isdigit
#undef isgraph
#undef islower
#undef ispunct
#undef isspace
#undef isupper
#undef isxdigit
#undef tolower
#undef toupper
#define isalnum is_ascii_alnum
#define isalpha is_ascii_alpha
#define iscntrl is_ascii_cntrl
#define isdigit is_ascii_digit
#define isgraph is_ascii_graph
#define islower is_ascii_lower
#define ispunct is_ascii_punct
#define isspace is_ascii_space
#define isupper is_ascii_upper
#define isxdigit is_ascii_xdigit
#define tolower to_ascii_lower
#define toupper to_ascii_upper
#define strcoll strcmp

/* Conversions between floats and text, implemented in number_text.rs. */

int caffeine_lua_format_float(char *buffer, size_t size, const char *format, double number);
double caffeine_lua_parse_float(const char *text, char **end);

/* Like snprintf, for a `format` that ends with its only conversion. */
static inline int format_value(char *buffer, size_t size, const char *format, ...) {
  char conversion = format[strlen(format) - 1];
  int length;
  va_list arguments;
  va_start(arguments, format);
  if (strchr("aAeEfgG", conversion)) {
    length = caffeine_lua_format_float(buffer, size, format, va_arg(arguments, double));
  } else if (conversion == 'p') {
    char text[24], text_format[40];
    snprintf(text, sizeof text, "#%llu", (unsigned long long)(uintptr_t)va_arg(arguments, void *));
    snprintf(text_format, sizeof text_format, "%.*ss", (int)strlen(format) - 1, format);
    length = snprintf(buffer, size, text_format, text);
  } else {
    length = vsnprintf(buffer, size, format, arguments);
  }
  va_end(arguments);
  return length;
}

#undef l_sprintf
#undef lua_getlocaledecpoint
#undef lua_number2strx
#undef lua_str2number
#undef lua_strx2number /* Selects Lua's own parser of hexadecimal floats. */
#define l_sprintf format_value
#define lua_getlocaledecpoint() '.'
#define lua_number2strx(L, buffer, size, format, x) ((void)L, format_value(buffer, size, format, x))
#define lua_str2number caffeine_lua_parse_float

/* tostring and string.format show an object's display id, from objects.rs, as its address. */
#if defined(lauxlib_c) || defined(lstrlib_c)
#define lua_topointer caffeine_lua_get_display_id
#endif

/*
 * Lua hashes only the low 32 bits of a light userdata. Those are the y of a packed vec2, so all the
 * keys in one row of a grid would collide.
 */
#if defined(ltable_c)
#include "llimits.h"
static inline unsigned int hash_pointer_bits(uint64_t bits) {
  return (unsigned int)(((bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15u) >> 32);
}
#undef point2uint
#define point2uint(pointer) hash_pointer_bits((uintptr_t)(pointer))
#endif

/* Reports the keys that tables gain to key_order.lua, through two weak tables in the registry. */
#if defined(lapi_c) || defined(lvm_c)
#include "lgc.h"
#include "ltable.h"

#define KEY_IDS_INDEX (-1)
#define ORDERS_INDEX (-2)

/* The unused bit of Table.flags. It is set if the table may have an entry in the orders table. */
#define WATCHED_FLAG (1 << 6)
typedef char assert_flag_is_unused[((maskflags | BITRAS) & WATCHED_FLAG) == 0 ? 1 : -1];

static Table *get_registry_table(lua_State *L, int index) {
  const TValue *value = luaH_getint(hvalue(&G(L)->l_registry), index);
  return ttistable(value) ? hvalue(value) : NULL;
}

/* Gives the object `key` the next id, unless it has one. Item 1 of the table is the last id. */
static void assign_key_id(lua_State *L, const TValue *key) {
  Table *ids = get_registry_table(L, KEY_IDS_INDEX);
  if (ids != NULL && isempty(luaH_get(ids, key))) {
    TValue id;
    setivalue(&id, ivalue(luaH_getint(ids, 1)) + 1);
    luaH_setint(L, ids, 1, &id);
    luaH_set(L, ids, key, &id);
  }
}

/* Appends `key` to the cached order of `table`, or discards an order that is too far behind. */
static void log_added_key(lua_State *L, Table *table, const TValue *key) {
  Table *orders = get_registry_table(L, ORDERS_INDEX);
  TValue table_value, key_copy = *key;
  TValue *order;
  sethvalue(L, &table_value, table);
  order = (TValue *)luaH_get(orders, &table_value);
  if (ttistable(order)) {
    Table *added_keys = hvalue(order);
    lua_Unsigned count = luaH_getn(added_keys);
    if (count < luaH_realasize(table) + (lua_Unsigned)sizenode(table)) {
      luaH_setint(L, added_keys, (lua_Integer)count + 1, &key_copy);
      luaC_barrierback(L, obj2gco(added_keys), &key_copy);
      return;
    }
    setempty(order);
  }
  table->flags &= ~WATCHED_FLAG;
}

static inline void record_key(lua_State *L, Table *table, const TValue *key, TValue *value) {
  int is_object = ttistable(key) || ttisfunction(key) || ttisthread(key) || ttisfulluserdata(key);
  if (l_unlikely(is_object || (table->flags & WATCHED_FLAG)) && !ttisnil(value)) {
    /* The caller does this too, but a memory error here would skip it. */
    invalidateTMcache(table);
    luaC_barrierback(L, obj2gco(table), value);
    if (is_object) assign_key_id(L, key);
    if (table->flags & WATCHED_FLAG) log_added_key(L, table, key);
  }
}

static inline void record_index(lua_State *L, Table *table, lua_Integer index, TValue *value) {
  TValue key;
  setivalue(&key, index);
  record_key(L, table, &key, value);
}

/* Every assignment to a key whose value is nil goes through one of these. */
#define luaH_finishset(L, table, key, slot, value) \
  (luaH_finishset(L, table, key, slot, value), record_key(L, table, key, value))
#define luaH_set(L, table, key, value) \
  (luaH_set(L, table, key, value), record_key(L, table, key, value))
#define luaH_setint(L, table, index, value) \
  (luaH_setint(L, table, index, value), record_index(L, table, index, value))

#if defined(lapi_c)
void caffeine_lua_watch_table(Table *table) { table->flags |= WATCHED_FLAG; }
#endif
#endif
