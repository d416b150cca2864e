//! The builder of the Lua API. One call binds a function and records its entry for the reference
//! page and the language server annotations.

use std::{cell::RefCell, fmt::Display, rc::Rc};

use rlua::{
    FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MultiValue, Result, Table, Value,
};

use super::{
    api_entry::{ApiEntry, ApiEntryKind},
    handle::ActorHandle,
    panics::{GuardedResults, run_guarded},
    vector::LuaVector,
};
use crate::runtime::Level;

/// Creates a Lua runtime error with `message`.
pub fn create_lua_error(message: impl Display) -> rlua::Error {
    rlua::Error::runtime(message)
}

/// Returns the type name of `value`, for error messages.
pub(super) fn describe_value_type(value: &Value) -> &'static str {
    match value {
        _ if ActorHandle::from_value(value).is_some() => "an actor",
        Value::LightUserData(_) | Value::UserData(_) => "a vector",
        other => other.type_name(),
    }
}

/// A number argument that must not be infinite or NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FiniteNumber(pub f32);

impl<'lua> FromLua<'lua> for FiniteNumber {
    fn from_lua(value: Value<'lua>, _: &'lua Lua) -> Result<Self> {
        let number = match value {
            Value::Integer(number) => number as f32,
            Value::Number(number) => number as f32,
            other => {
                return Err(create_lua_error(format_args!(
                    "expected a number, found {}",
                    describe_value_type(&other)
                )));
            }
        };
        if !number.is_finite() {
            return Err(create_lua_error(format_args!("expected a finite number, found {number}")));
        }
        Ok(Self(number))
    }
}

/// The trailing arguments of a function, in which a vector or a list expands to `N` numbers.
pub struct VectorArguments<T, const N: usize = 3>(pub T);

impl<'lua, T: FromLuaMulti<'lua>, const N: usize> FromLuaMulti<'lua> for VectorArguments<T, N> {
    fn from_lua_multi(values: MultiValue<'lua>, lua: &'lua Lua) -> Result<Self> {
        Self::from_lua_args(values, 1, None, lua)
    }

    fn from_lua_args(
        values: MultiValue<'lua>,
        first_position: usize,
        function_name: Option<&str>,
        lua: &'lua Lua,
    ) -> Result<Self> {
        let mut expanded = Vec::with_capacity(N * values.len());
        for value in values {
            match (LuaVector::from_value(&value, lua)?, &value) {
                (Some(vector), _) => expanded.extend((0..N).map(|index| {
                    vector.numbers().get(index).map_or(Value::Nil, |&number| Value::Number(number))
                })),
                (_, Value::Table(list)) if !is_empty_table(&value) => {
                    for index in 1..=N {
                        expanded.push(list.raw_get(index)?);
                    }
                }
                _ => expanded.push(value),
            }
        }
        T::from_lua_args(MultiValue::from_vec(expanded), first_position, function_name, lua)
            .map(Self)
    }
}

/// Binds Rust functions for scripts and documents them. See
/// [`Game::add_lua_bindings`](crate::runtime::Game::add_lua_bindings).
///
/// Signatures use the language server's syntax, such as
/// `actor:set_parent(parent?: Actor)` or `input.axis(action: string): number`.
pub struct LuaApi<'lua> {
    /// `None` when only collecting documentation.
    target: Option<BindingTarget<'lua>>,
    pub(super) entries: Vec<ApiEntry>,
    pub(super) result: Result<()>,
}

struct BindingTarget<'lua> {
    lua: &'lua Lua,
    level: Rc<RefCell<Level>>,
    /// The tables that hold the functions, by name.
    namespaces: Table<'lua>,
}

impl<'lua> LuaApi<'lua> {
    pub(super) fn for_documentation() -> Self {
        Self { target: None, entries: Vec::new(), result: Ok(()) }
    }

    pub(super) fn for_binding(
        lua: &'lua Lua,
        level: &Rc<RefCell<Level>>,
        namespaces: Table<'lua>,
    ) -> Self {
        Self {
            target: Some(BindingTarget { lua, level: Rc::clone(level), namespaces }),
            ..Self::for_documentation()
        }
    }

    /// Starts a section of the reference page.
    pub fn add_section(&mut self, title: &'static str, introduction: &'static str) {
        self.add_entry(ApiEntryKind::Section, title, introduction);
    }

    /// Binds a function. A method of `actor` takes an [`Actor`](super::Actor) as its first
    /// argument. For a method of `level`, `self` is not included in the arguments.
    ///
    /// The name in `signature` is that of a global (`roll`), a member of a table (`quest.start`), or
    /// a method (`actor:heal`, `level:count_enemies`). Several arguments or results form a tuple.
    /// An error that `body` returns is raised in the script, and a panic ends the run.
    pub fn bind_function<A: FromLuaMulti<'lua>, R: IntoLuaMulti<'lua>>(
        &mut self,
        signature: &'static str,
        doc: &'static str,
        body: impl Fn(&mut Level, A) -> Result<R> + 'static,
    ) {
        let level = self.target.as_ref().map(|target| Rc::clone(&target.level));
        self.bind_function_with_lua(signature, doc, move |_, arguments| {
            let level = level.as_ref().and_then(|level| level.try_borrow_mut().ok());
            body(
                &mut *level.ok_or_else(|| {
                    create_lua_error("cannot access the level: it is already borrowed")
                })?,
                arguments,
            )
        });
    }

    /// Like [`bind_function`](Self::bind_function), but `body` receives the Lua state instead of
    /// the level.
    pub(super) fn bind_function_with_lua<A: FromLuaMulti<'lua>, R: IntoLuaMulti<'lua>>(
        &mut self,
        signature: &'static str,
        doc: &'static str,
        body: impl Fn(&'lua Lua, A) -> Result<R> + 'static,
    ) {
        let name = self.add_bound_function(signature, doc);
        let is_level_method = name.starts_with("level:");
        let is_actor_method = name.starts_with("actor:");
        self.store_binding(name, |lua| {
            lua.create_function(move |lua, mut arguments: MultiValue| {
                let first = arguments.get(0);
                let has_valid_receiver = match is_actor_method {
                    true => first.and_then(ActorHandle::from_value).is_some(),
                    false => first.is_some_and(is_engine_table) == is_level_method,
                };
                if !has_valid_receiver {
                    let separator =
                        if is_level_method || is_actor_method { "colon" } else { "dot" };
                    return Err(create_lua_error(format_args!("call {name} with a {separator}")));
                }
                if is_level_method {
                    arguments.pop_front();
                }
                // Lua does not count `self` among the arguments.
                let first_position = usize::from(!is_actor_method);
                run_guarded(|| {
                    body(lua, A::from_lua_args(arguments, first_position, Some(name), lua)?)
                })
                .map(GuardedResults)
            })
        });
    }

    /// Binds the Lua function that `create` returns, with no argument checks.
    pub(super) fn bind_raw_function(
        &mut self,
        signature: &'static str,
        doc: &'static str,
        create: impl FnOnce(&'lua Lua) -> Result<Function<'lua>>,
    ) {
        let name = self.add_bound_function(signature, doc);
        self.store_binding(name, create);
    }

    /// Documents a function that is implemented in Lua.
    pub(super) fn describe_function(&mut self, signature: &'static str, doc: &'static str) {
        self.add_entry(ApiEntryKind::Function, signature, doc);
    }

    /// Documents a field, such as `actor.name: string`.
    pub(super) fn describe_field(&mut self, signature: &'static str, doc: &'static str) {
        self.add_entry(ApiEntryKind::Field, signature, doc);
    }

    /// Documents a callback that scripts may define, such as `on_land(actor: Actor, level: Level)`.
    pub fn describe_callback(&mut self, signature: &'static str, doc: &'static str) {
        self.add_entry(ApiEntryKind::Callback, signature, doc);
    }

    fn add_entry(&mut self, kind: ApiEntryKind, signature: &'static str, doc: &'static str) {
        self.entries.push(ApiEntry { kind, signature, doc, is_bound: false });
    }

    /// Records a function that Rust binds, and returns its name.
    fn add_bound_function(&mut self, signature: &'static str, doc: &'static str) -> &'static str {
        let entry = ApiEntry { kind: ApiEntryKind::Function, signature, doc, is_bound: true };
        self.entries.push(entry);
        entry.name()
    }

    fn store_binding<T: IntoLua<'lua>>(
        &mut self,
        name: &str,
        create: impl FnOnce(&'lua Lua) -> Result<T>,
    ) {
        let Some(BindingTarget { lua, namespaces, .. }) = &self.target else { return };
        let result = create(lua).and_then(|function| {
            let Some((namespace, name)) = name.split_once(['.', ':']) else {
                return namespaces.raw_set(name, function);
            };
            if !namespaces.contains_key(namespace)? {
                namespaces.raw_set(namespace, lua.create_table()?)?;
            }
            namespaces.raw_get::<_, Table>(namespace)?.raw_set(name, function)
        });
        self.result = self.result.clone().and(result);
    }
}

fn is_empty_table(value: &Value) -> bool {
    value.as_table().is_some_and(|table| table.raw_len() == 0)
}

/// Returns whether `value` resembles an engine table such as `level` or `input`, which scripts see
/// through an empty proxy.
fn is_engine_table(value: &Value) -> bool {
    is_empty_table(value) && value.as_table().and_then(Table::get_metatable).is_some()
}
