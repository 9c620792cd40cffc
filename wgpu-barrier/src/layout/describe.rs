//! A description of a WGSL type that `const` code can build and compare.

/// A WGSL type and its place in memory.
#[derive(Debug)]
pub struct Layout {
    /// The size in bytes; of a runtime-sized type, the offset of its array.
    pub size: usize,
    /// The alignment in bytes.
    pub align: usize,
    /// What is inside.
    pub kind: Kind,
}

/// The shape of a WGSL type. An atomic is described as its scalar.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Kind {
    Scalar(Scalar),
    Vector { scalar: Scalar, len: usize },
    Matrix { scalar: Scalar, columns: usize, rows: usize },
    Array { element: &'static Layout, len: Option<usize> },
    Struct { name: &'static str, members: &'static [Member] },
}

/// A scalar type of WGSL or of wgpu's extensions to it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Scalar {
    F16,
    F32,
    F64,
    I16,
    I32,
    I64,
    U16,
    U32,
    U64,
}

/// A member of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// The name as written.
    pub name: &'static str,
    /// The name in snake case, which a Rust field may use instead.
    pub alias: &'static str,
    /// The member's type.
    pub layout: &'static Layout,
    /// The offset from the start of the struct.
    pub offset: usize,
    /// The alignment, after `@align`.
    pub align: usize,
    /// The room that it takes, after `@size`.
    pub size: usize,
}

impl Scalar {
    pub(crate) const fn name(self) -> &'static str {
        ["f16", "f32", "f64", "i16", "i32", "i64", "u16", "u32", "u64"][self as usize]
    }

    const fn size(self) -> usize {
        match self {
            Self::F16 | Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 => 8,
        }
    }
}

impl Layout {
    /// A scalar.
    pub const fn scalar(scalar: Scalar) -> Self {
        Self { size: scalar.size(), align: scalar.size(), kind: Kind::Scalar(scalar) }
    }

    /// `vecN<scalar>`.
    pub const fn vector(scalar: Scalar, len: usize) -> Self {
        let size = scalar.size() * len;
        Self { size, align: size.next_power_of_two(), kind: Kind::Vector { scalar, len } }
    }

    /// `matCxR<scalar>`.
    pub const fn matrix(scalar: Scalar, columns: usize, rows: usize) -> Self {
        assert!(matches!((columns, rows), (2..=4, 2..=4)), "a matrix has 2 to 4 columns and rows");
        let align = Self::vector(scalar, rows).align;
        Self { size: align * columns, align, kind: Kind::Matrix { scalar, columns, rows } }
    }

    /// `array<element, len>`, or `array<element>`.
    pub const fn array(element: &'static Self, len: Option<usize>) -> Self {
        let size = match len {
            Some(0) => panic!("a WGSL array cannot have length 0"),
            Some(len) => len * element.stride(),
            None => 0,
        };
        Self { size, align: element.align, kind: Kind::Array { element, len } }
    }

    /// A struct whose members have been through [`Member::place`].
    pub const fn structure(name: &'static str, members: &'static [Member]) -> Self {
        let (mut align, mut index) = (1, 0);
        while index < members.len() {
            if members[index].align > align {
                align = members[index].align;
            }
            index += 1;
        }
        let last = &members[members.len() - 1];
        let size = match last.layout.tail_stride() {
            Some(_) => last.offset,
            None => (last.offset + last.size).next_multiple_of(align),
        };
        Self { size, align, kind: Kind::Struct { name, members } }
    }

    /// The distance between elements of an array of this type.
    pub const fn stride(&self) -> usize {
        self.size.next_multiple_of(self.align)
    }

    /// The stride of the runtime-sized array in which this type ends, if it does.
    pub const fn tail_stride(&self) -> Option<usize> {
        match self.kind {
            Kind::Array { element, len: None } => Some(element.stride()),
            Kind::Struct { members, .. } => members[members.len() - 1].layout.tail_stride(),
            _ => None,
        }
    }

    /// The offset of a struct's member.
    pub const fn offset(&self, member: usize) -> usize {
        match self.kind {
            Kind::Struct { members, .. } => members[member].offset,
            _ => 0,
        }
    }

    /// The fewest bytes that WebGPU binds as this type.
    pub(crate) const fn min_binding_size(&self) -> usize {
        match self.tail_stride() {
            Some(stride) => (self.size + stride).next_multiple_of(self.align),
            None => self.size,
        }
    }
}

impl Member {
    /// A member that is yet to be placed.
    pub const fn new(
        [name, alias]: [&'static str; 2],
        layout: &'static Layout,
        align: Option<usize>,
        size: Option<usize>,
    ) -> Self {
        let align = match align {
            Some(align) => align,
            None => layout.align,
        };
        let size = match size {
            Some(size) => size,
            None => layout.size,
        };
        if align < layout.align || size < layout.size {
            let mut text = super::Message::new();
            super::message!(text, "`", name, "` needs an alignment of at least "[layout.align]);
            super::message!(
                text,
                " and a size of at least "[layout.size],
                ", but is given "[align]
            );
            super::message!(text, " and "[size]);
            text.fail();
        }
        Self { name, alias, layout, offset: 0, align, size }
    }

    /// Gives each member the offset that WGSL would.
    pub const fn place<const N: usize>(mut members: [Self; N]) -> [Self; N] {
        let (mut end, mut index) = (0usize, 0);
        while index < N {
            members[index].offset = end.next_multiple_of(members[index].align);
            end = members[index].offset + members[index].size;
            index += 1;
        }
        members
    }
}
