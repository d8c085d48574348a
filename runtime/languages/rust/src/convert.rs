//! Between Rust's values and C's.

// A subset of the operators leaves some of these unused.
#![allow(dead_code)]

use std::ffi::{c_char, c_int, CStr, CString};

use crate::{sys, Error, ErrorKind, Result, Tensor};

pub trait ToC: Copy {
    type C: Copy;
    /// What stands for `None`.
    const NONE: Self::C;

    fn to_c(self) -> Self::C;
}

pub trait FromC<C> {
    /// Takes over a result of a call that succeeded.
    unsafe fn from_c(value: C) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl ToC for $number {
            type C = Self;
            const NONE: Self = 0 as Self;

            #[inline]
            fn to_c(self) -> Self {
                self
            }
        }

        impl FromC<$number> for $number {
            #[inline]
            unsafe fn from_c(value: Self) -> Self {
                value
            }
        }
    )*};
}

numbers!(i32, i64, u64, usize, f64);

impl ToC for bool {
    type C = c_int;
    const NONE: c_int = 0;

    #[inline]
    fn to_c(self) -> c_int {
        self.into()
    }
}

impl<T: ToC> ToC for Option<T> {
    type C = T::C;
    const NONE: T::C = T::NONE;

    #[inline]
    fn to_c(self) -> T::C {
        self.map_or(T::NONE, T::to_c)
    }
}

impl FromC<c_int> for bool {
    #[inline]
    unsafe fn from_c(value: c_int) -> Self {
        value != 0
    }
}

impl<C, T: FromC<*mut C>> FromC<*mut C> for Option<T> {
    #[inline]
    unsafe fn from_c(handle: *mut C) -> Self {
        (!handle.is_null()).then(|| T::from_c(handle))
    }
}

impl FromC<*mut c_char> for String {
    unsafe fn from_c(text: *mut c_char) -> Self {
        let copy = copy_text(text);
        sys::ab_list_free(text.cast());
        copy
    }
}

pub unsafe fn copy_text(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

pub unsafe fn take_list<C, T: FromC<C>>(items: *mut C, length: c_int) -> Vec<T> {
    let taken = (0..length as usize).map(|index| T::from_c(items.add(index).read())).collect();
    sys::ab_list_free(items.cast());
    taken
}

/// The strings of a list lie in the list's own allocation.
pub unsafe fn take_texts(items: *mut *mut c_char, length: c_int) -> Vec<String> {
    let taken = (0..length as usize).map(|index| copy_text(items.add(index).read())).collect();
    sys::ab_list_free(items.cast());
    taken
}

#[inline]
pub fn address<T>(value: &Option<T>) -> *const T {
    value.as_ref().map_or(std::ptr::null(), |value| value)
}

/// A length that does not fit becomes a negative one, which the library refuses.
#[inline]
pub fn length(count: usize) -> c_int {
    count.try_into().unwrap_or(c_int::MIN)
}

pub struct Text(Option<CString>);

impl Text {
    pub fn new(text: Option<&str>, operator: &str, argument: &str) -> Result<Self> {
        let refuse = |_| Error::new(ErrorKind::VALUE, operator, &format!("argument '{argument}' holds a NUL"));
        Ok(Self(text.map(CString::new).transpose().map_err(refuse)?))
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_deref().map_or(std::ptr::null(), CStr::as_ptr)
    }
}

/// A list that C reads in place.
pub struct Slice<'a, C> {
    items: &'a [C],
    pub length: c_int,
}

impl<'a, C> Slice<'a, C> {
    #[inline]
    pub fn new(items: Option<&'a [C]>) -> Self {
        Self { items: items.unwrap_or(&[]), length: items.map_or(sys::AB_NONE, |items| length(items.len())) }
    }

    #[inline]
    pub fn as_ptr(&self) -> *const C {
        self.items.as_ptr()
    }
}

/// A list that C reads from a converted copy.
pub struct List<C> {
    items: Vec<C>,
    texts: Vec<Text>,
    pub length: c_int,
}

impl<C> List<C> {
    #[inline]
    fn new(items: Option<Vec<C>>) -> Self {
        let length = Slice::new(items.as_deref()).length;
        Self { items: items.unwrap_or_default(), texts: Vec::new(), length }
    }

    pub fn convert<T: ToC<C = C>>(items: Option<&[T]>) -> Self {
        Self::new(items.map(|items| items.iter().map(|item| item.to_c()).collect()))
    }

    #[inline]
    pub fn as_ptr(&self) -> *const C {
        self.items.as_ptr()
    }
}

impl List<*const c_char> {
    pub fn of_texts(items: Option<&[&str]>, operator: &str, argument: &str) -> Result<Self> {
        let texts = items.into_iter().flatten().map(|item| Text::new(Some(item), operator, argument));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let list = Self::new(items.map(|_| texts.iter().map(Text::as_ptr).collect()));
        Ok(Self { texts, ..list })
    }
}

#[inline]
pub unsafe fn one_tensor(error: *mut sys::ab_error, [handle]: [sys::ab_tensor; 1]) -> Result<Tensor> {
    check(error)?;
    Ok(Tensor::from_raw(handle))
}

#[inline]
pub unsafe fn check(error: *mut sys::ab_error) -> Result<()> {
    if error.is_null() {
        Ok(())
    } else {
        Err(Error::take(error))
    }
}
