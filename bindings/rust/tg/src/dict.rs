//! A dictionary as a collection.

use crate::error::status;
use crate::{ffi, sys, AnyObject, Dict, Object, Result, Tensor};

impl Dict {
    /// A dictionary with these entries, which are all of one type. [`set`](Self::set) adds others.
    ///
    /// It keeps their order, by which an optimizer's state is saved. A `HashMap`'s differs from run
    /// to run.
    pub fn from_entries<'a, T: Object + 'a>(
        entries: impl IntoIterator<Item = (impl AsRef<str>, &'a T)>,
    ) -> Result<Self> {
        let dict = Self::new()?;
        for (name, object) in entries {
            dict.set(name.as_ref(), object)?;
        }
        Ok(dict)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        // SAFETY: the handle is live.
        usize::try_from(unsafe { sys::tg_dict_size(self.as_raw()) }).unwrap_or_default()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entries' names, in order.
    pub fn names(&self) -> Vec<String> {
        // SAFETY: the handle is live, and a name lives as long as its dictionary.
        let name = |index| unsafe { ffi::string(sys::tg_dict_name(self.as_raw(), index)) };
        (0..self.len()).map(name).collect()
    }

    /// The entries with their names, in order. Refuses one that is no `T`; [`AnyObject`] fits all.
    pub fn entries<T: Object>(&self) -> Result<Vec<(String, T)>> {
        self.names().into_iter().map(|name| self.get(&name).map(|object| (name, object))).collect()
    }

    /// The entries in order, as an optimizer takes them. Refuses one that is no tensor.
    pub fn tensors(&self) -> Result<Vec<Tensor>> {
        let mut places = ffi::places(self.len())?;
        // SAFETY: the handle is live, and libtg fills no more places than it is told of, each with
        // a new reference.
        unsafe {
            status(sys::tg_dict_tensors(self.as_raw(), places.len(), places.as_mut_ptr()))?;
            Ok(ffi::tensors(places))
        }
    }

    /// Adds or replaces all the entries of `other`.
    pub fn extend(&self, other: &Dict) -> Result<()> {
        other.entries::<AnyObject>()?.iter().try_for_each(|(name, object)| self.set(name, object))
    }
}
