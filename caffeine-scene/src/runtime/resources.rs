//! Singleton resources of a run, keyed by type.

use std::any::Any;

/// Singleton resources, keyed by type. They persist across scene loads.
#[derive(Default)]
pub struct Resources(Vec<Box<dyn Any>>);

impl Resources {
    /// Returns the resource of type `T`, if there is one.
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.iter().find_map(|resource| resource.downcast_ref())
    }

    /// Returns the resource of type `T` mutably, if there is one.
    pub fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.0.iter_mut().find_map(|resource| resource.downcast_mut())
    }

    /// Returns the resource of type `T`, first inserting the result of `create` if there is none.
    pub fn get_or_insert_with<T: 'static>(&mut self, create: impl FnOnce() -> T) -> &mut T {
        if self.get::<T>().is_none() {
            self.0.push(Box::new(create()));
        }
        self.get_mut().expect("the resource was inserted above")
    }

    /// Returns the resource of type `T`, first inserting its default value if there is none.
    pub fn get_or_default<T: Default + 'static>(&mut self) -> &mut T {
        self.get_or_insert_with(T::default)
    }

    /// Inserts `resource`, replacing any existing resource of type `T`.
    pub fn insert<T: 'static>(&mut self, resource: T) {
        self.remove::<T>();
        self.0.push(Box::new(resource));
    }

    /// Removes and returns the resource of type `T`.
    pub fn remove<T: 'static>(&mut self) -> Option<T> {
        let index = self.0.iter().position(|resource| resource.is::<T>())?;
        self.0.remove(index).downcast().ok().map(|resource| *resource)
    }
}
