//! Lua's transcendental functions, `^` and float `%`. C libraries differ in the last bits of their
//! results, so these come from the `libm` crate.

use std::ffi::c_int;

/// Exports each `libm` function to C under the given symbol.
macro_rules! export_functions {
    ($($symbol:ident = $function:ident($($parameter:ident: $type:ty),*);)*) => {$(
        // SAFETY: the prefix makes the symbol unique, and `lua_config.h` declares this signature.
        #[unsafe(no_mangle)]
        extern "C" fn $symbol($($parameter: $type),*) -> f64 {
            libm::$function($($parameter),*)
        }
    )*};
}

export_functions! {
    caffeine_lua_acos = acos(x: f64);
    caffeine_lua_asin = asin(x: f64);
    caffeine_lua_atan2 = atan2(y: f64, x: f64);
    caffeine_lua_cos = cos(x: f64);
    caffeine_lua_cosh = cosh(x: f64);
    caffeine_lua_exp = exp(x: f64);
    caffeine_lua_fmod = fmod(x: f64, y: f64);
    caffeine_lua_ldexp = ldexp(x: f64, exponent: c_int);
    caffeine_lua_log = log(x: f64);
    caffeine_lua_log10 = log10(x: f64);
    caffeine_lua_log2 = log2(x: f64);
    caffeine_lua_pow = pow(x: f64, y: f64);
    caffeine_lua_sin = sin(x: f64);
    caffeine_lua_sinh = sinh(x: f64);
    caffeine_lua_tan = tan(x: f64);
    caffeine_lua_tanh = tanh(x: f64);
}
