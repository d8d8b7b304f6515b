//! Writes git objects as an uncompressed pack. libgit2 would compress them, which takes longer than all the rest.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid};
use sha1::{Digest, Sha1};

/// An index keeps larger offsets in a table of their own, which is not written here.
const LARGEST_OFFSET: u64 = i32::MAX as u64;

pub struct Pack {
    path: PathBuf,
    file: BufWriter<File>,
    hash: Sha1,
    size: u64,
    /// Each object's id, checksum and offset.
    index: Vec<(Oid, u32, u32)>,
}

impl Pack {
    /// It must then be given exactly `count` objects, each once.
    pub fn create(folder: &Path, name: &str, count: usize) -> io::Result<Self> {
        let path = folder.join(format!("pack-{name}.pack"));
        let file = BufWriter::with_capacity(1 << 18, File::create_new(&path)?);
        let mut pack = Self { path, file, hash: Sha1::new(), size: 0, index: Vec::new() };
        pack.write(&[*b"PACK", 2_u32.to_be_bytes(), (count as u32).to_be_bytes()].concat())?;
        Ok(pack)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.update(bytes);
        self.size += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    pub fn add(&mut self, id: Oid, kind: ObjectType, contents: &[u8]) -> io::Result<()> {
        if self.size > LARGEST_OFFSET {
            return Err(io::Error::other("the tree is too large"));
        }
        let mut entry = Vec::with_capacity(contents.len() + contents.len() / 100 + 64);
        // The kind and four bits of the size, then seven more bits in each byte while the top one is set.
        let (mut byte, mut rest) = ((kind.raw() as u8) << 4 | (contents.len() & 15) as u8, contents.len() >> 4);
        while rest > 0 {
            entry.push(byte | 0x80);
            (byte, rest) = ((rest & 0x7f) as u8, rest >> 7);
        }
        entry.push(byte);
        store(contents, &mut entry);
        self.index.push((id, crc32fast::hash(&entry), self.size as u32));
        self.write(&entry)
    }

    pub fn finish(mut self) -> io::Result<()> {
        let checksum = self.hash.finalize();
        self.file.write_all(&checksum)?;
        self.file.flush()?;
        self.index.sort();
        let mut index = [*b"\xfftOc", 2_u32.to_be_bytes()].concat();
        let up_to = |first: u8| self.index.partition_point(|(id, ..)| id.as_bytes()[0] <= first) as u32;
        index.extend((0..=u8::MAX).flat_map(|first| up_to(first).to_be_bytes()));
        index.extend(self.index.iter().flat_map(|(id, ..)| id.as_bytes()));
        index.extend(self.index.iter().flat_map(|(_, checksum, _)| checksum.to_be_bytes()));
        index.extend(self.index.iter().flat_map(|(.., offset)| offset.to_be_bytes()));
        index.extend(checksum);
        index.extend(Sha1::digest(&index));
        fs::write(self.path.with_extension("idx"), index)
    }
}

/// A zlib stream of blocks that are not compressed. A compressor is slow even at level 0.
fn store(contents: &[u8], out: &mut Vec<u8>) {
    out.extend([0x78, 0x01]);
    for block in contents.chunks(u16::MAX.into()).chain([&[][..]]) {
        let length = block.len() as u16;
        // The empty block is the last.
        out.push(u8::from(length == 0));
        out.extend([length, !length].map(u16::to_le_bytes).concat());
        out.extend_from_slice(block);
    }
    out.extend(adler2::adler32_slice(contents).to_be_bytes());
}
