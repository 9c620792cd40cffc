//! A host value that a plan reads anew at each replay.

use std::marker::PhantomData;
use std::sync::Arc;

use super::Cell;
use crate::error::{Error, Result};
use crate::layout::{Contents, WgslType, bytes_of};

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
        Self { cell: Arc::new(Cell::new(bytes_of(value).into())), contents: PhantomData }
    }

    /// The current value.
    pub fn get(&self) -> T::Owned {
        T::decode(&self.cell.current())
    }

    /// A variable that follows this one, so that one `set` reaches several uniforms and grids.
    ///
    /// `convert` runs when the result is first needed after a change. If the result is itself
    /// set, it keeps that value until this variable next is.
    ///
    /// ```
    /// # use wgpu_barrier::{Grid, Variable};
    /// let tokens = Variable::new(1u32);
    /// let scores = tokens.map(|tokens| [tokens, tokens, 12]);
    /// let grid = Grid::threads(&scores);
    /// tokens.set(20);
    /// assert_eq!(scores.get(), [20, 20, 12]);
    /// ```
    pub fn map<U: WgslType>(
        &self,
        convert: impl Fn(T::Owned) -> U + Send + Sync + 'static,
    ) -> Variable<U> {
        let convert = move |bytes: &[u8]| bytes_of(&convert(T::decode(bytes))).into();
        Variable { cell: Arc::new(Cell::following(&self.cell, convert)), contents: PhantomData }
    }
}

impl<T: WgslType> Variable<T> {
    /// A variable that holds `value`.
    pub fn new(value: T) -> Self {
        Self::holding(&value)
    }

    /// Changes the value for what is recorded or replayed from now on.
    pub fn set(&self, value: T) {
        value.write(&mut self.cell.change());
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
        let expected = (self.cell.current().len() / T::LAYOUT.stride()) as u64;
        let found = values.len() as u64;
        if expected != found {
            return Err(Error::SizeMismatch {
                label: "variable".into(),
                unit: "elements",
                expected,
                found,
            });
        }
        values.encode(&mut self.cell.change());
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
