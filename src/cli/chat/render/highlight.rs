//! Colours code by what most languages share: comments, strings, numbers and keywords.
//!
//! Grammars would colour more, at the cost of megabytes that every hook would have to load.

const KEYWORDS: &str = "False None True abstract and as async await break case catch class const continue def default defer del do done elif \
    else enum esac except export extends false fi final finally fn for from func function go if impl implements import in interface is lambda \
    let loop match mod mut new nil not null or package pass private protected pub public raise range return select self static struct super \
    switch then this throw trait true try type typeof undefined use var void where while with yield";

const HASH_COMMENTS: &str = "bash console dockerfile env hcl ini make makefile perl pl py python r rb ruby sh shell tf toml yaml yml zsh";
const DASH_COMMENTS: &str = "haskell hs lua sql";
const SLASH_COMMENTS: &str = "c cc cpp cs csharp css dart go golang h hpp java javascript js json jsonc jsx kotlin kt mjs php proto rs rust scala \
    scss swift ts tsx typescript zig";

/// Pieces of `code` in order, each with its class: `c`omment, `s`tring, `n`umber, `k`eyword, `f`unction, or none.
pub fn pieces<'a>(language: &str, code: &'a str) -> Vec<(Option<char>, &'a str)> {
    let among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let families = [(HASH_COMMENTS, "#"), (DASH_COMMENTS, "--"), (SLASH_COMMENTS, "//")];
    let Some((_, comment)) = families.into_iter().find(|(list, _)| among(list, &language.to_lowercase()))
    else {
        return vec![(None, code)];
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';

    let (mut pieces, mut plain_from, mut at) = (Vec::new(), 0, 0);
    while let Some(first) = code[at..].chars().next() {
        let rest = &code[at..];
        let follows_space = code[..at].chars().next_back().is_none_or(char::is_whitespace);
        let (class, len) = if rest.starts_with(comment) && follows_space {
            (Some('c'), rest.find('\n').unwrap_or(rest.len()))
        } else if comment == "//" && rest.starts_with("/*") && follows_space {
            (Some('c'), rest.find("*/").map_or(rest.len(), |end| end + 2))
        } else if let Some(len) = string_len(rest, matches!(language, "rs" | "rust")) {
            (Some('s'), len)
        } else if is_word(first) {
            let (word, after) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
            let classes =
                [(first.is_ascii_digit(), 'n'), (among(KEYWORDS, word), 'k'), (after.starts_with('('), 'f')];
            (classes.into_iter().find(|(applies, _)| *applies).map(|(_, class)| class), word.len())
        } else {
            (None, first.len_utf8())
        };
        if class.is_some() {
            pieces.extend([(None, &code[plain_from..at]), (class, &rest[..len])]);
            plain_from = at + len;
        }
        at += len;
    }
    pieces.push((None, &code[plain_from..]));
    pieces
}

/// The length of the string that `text` starts with, if that ends on its line.
fn string_len(text: &str, has_lifetimes: bool) -> Option<usize> {
    const MAX_BYTES: usize = 2000;
    let quote = text.bytes().next().filter(|byte| b"\"'`".contains(byte))?;
    let reach = if quote == b'\'' && has_lifetimes { 5 } else { MAX_BYTES };
    let mut bytes = text.bytes().enumerate().take(reach).skip(1).take_while(|(_, byte)| *byte != b'\n');
    while let Some((at, byte)) = bytes.next() {
        if byte == quote {
            return Some(at + 1);
        } else if byte == b'\\' {
            bytes.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::pieces;

    #[test]
    fn the_pieces_are_the_code() {
        let mut random = fastrand::Rng::with_seed(2);
        let words = ["fn", " ", "'", "\"", "\\", "//", "/*", "*/", "#", "\n", "é", "1", "f("];
        for language in ["rust", "py", "unknown"].repeat(300) {
            let code: String = (0..30).map(|_| random.choice(words).unwrap()).collect();
            assert_eq!(pieces(language, &code).into_iter().map(|(_, text)| text).collect::<String>(), code);
        }
    }

    #[test]
    fn each_kind_gets_its_class() {
        let classed: Vec<_> = pieces("rust", "let a: &'a u8 = f(\"x\", 1); // y")
            .into_iter()
            .filter_map(|(class, text)| Some((class?, text)))
            .collect();
        assert_eq!(classed, [('k', "let"), ('f', "f"), ('s', "\"x\""), ('n', "1"), ('c', "// y")]);
    }
}
