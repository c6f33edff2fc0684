//! Small numbers for names that many rows repeat, so that a large table needs little memory.

use std::sync::Arc;

use foldhash::HashMap;

/// Stands for a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

#[derive(Default)]
pub struct Symbols {
    by_name: HashMap<Arc<str>, Symbol>,
    names: Vec<Arc<str>>,
}

impl Symbols {
    pub fn intern(&mut self, name: &str) -> Symbol {
        if let Some(&symbol) = self.by_name.get(name) {
            return symbol;
        }
        let symbol = Symbol(self.names.len() as u32);
        let name = Arc::<str>::from(name);
        self.names.push(name.clone());
        self.by_name.insert(name, symbol);
        symbol
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.names[symbol.0 as usize]
    }
}
