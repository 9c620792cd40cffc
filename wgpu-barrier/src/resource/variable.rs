//! A host value that a plan reads anew at each replay.

use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::layout::{Contents, WgslType, bytes_of};

/// A value's WGSL bytes, whose length never changes.
#[derive(Debug)]
pub struct Cell {
    pub(crate) bytes: Mutex<Box<[u8]>>,
}

/// A value that may differ between the replays of a [`Plan`](crate::Plan).
///
/// It can be a kernel's uniform (as `&'p Variable<T>`), the extent of a [`Grid`](crate::Grid), or
/// the source of [`upload_variable`](crate::Encoder::upload_variable). A command takes the value
/// that the variable has when the command is recorded or replayed. Clones share one value.
pub struct Variable<T: ?Sized> {
    pub(crate) cell: Arc<Cell>,
    contents: PhantomData<fn() -> Box<T>>,
}

impl<T: Contents + ?Sized> Variable<T> {
    fn holding(value: &T) -> Self {
        let cell = Cell { bytes: Mutex::new(bytes_of(value).into()) };
        Self { cell: Arc::new(cell), contents: PhantomData }
    }

    /// The current value.
    pub fn get(&self) -> T::Owned {
        T::decode(&self.cell.bytes.lock())
    }
}

impl<T: WgslType> Variable<T> {
    /// A variable that holds `value`.
    pub fn new(value: T) -> Self {
        Self::holding(&value)
    }

    /// Changes the value for what is recorded or replayed from now on.
    pub fn set(&self, value: T) {
        value.write(&mut self.cell.bytes.lock());
    }
}

impl<T: WgslType> Variable<[T]> {
    /// A variable that holds `values`, and always as many.
    pub fn from_slice(values: &[T]) -> Self {
        Self::holding(values)
    }

    /// Changes the values for what is recorded or replayed from now on.
    ///
    /// # Errors
    ///
    /// If their number differs.
    pub fn copy_from_slice(&self, values: &[T]) -> Result<()> {
        let mut bytes = self.cell.bytes.lock();
        let expected = (bytes.len() / T::LAYOUT.stride()) as u64;
        let found = values.len() as u64;
        if expected != found {
            return Err(Error::SizeMismatch {
                label: "variable".into(),
                unit: "elements",
                expected,
                found,
            });
        }
        values.encode(&mut bytes);
        Ok(())
    }
}

impl<T: ?Sized> Clone for Variable<T> {
    fn clone(&self) -> Self {
        Self { cell: self.cell.clone(), contents: PhantomData }
    }
}

impl<T: ?Sized> std::fmt::Debug for Variable<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Variable<{}>", std::any::type_name::<T>())
    }
}
