//! Mason's case lambdas. A word starts at every capital, unless all letters are capitals.

const SEPARATORS: [char; 6] = [' ', '.', '/', '_', '\\', '-'];

pub type Lambda = fn(&str) -> String;

pub fn named(name: &str) -> Option<Lambda> {
    Some(match name {
        "camelCase" => |text| join(text, "", str::to_lowercase, capitalised),
        "constantCase" => |text| join(text, "_", str::to_uppercase, str::to_uppercase),
        "dotCase" => |text| lower(text, "."),
        "headerCase" => |text| join(text, "-", capitalised, capitalised),
        "lowerCase" => str::to_lowercase,
        "mustacheCase" => |text| format!("{{{{ {text} }}}}"),
        "paramCase" => |text| lower(text, "-"),
        "pascalCase" => |text| join(text, "", capitalised, capitalised),
        "pascalDotCase" => |text| join(text, ".", capitalised, capitalised),
        "pathCase" => |text| lower(text, "/"),
        "sentenceCase" => |text| join(text, " ", capitalised, str::to_lowercase),
        "snakeCase" => snake,
        "titleCase" => |text| join(text, " ", capitalised, capitalised),
        "upperCase" => str::to_uppercase,
        _ => return None,
    })
}

pub fn snake(text: &str) -> String {
    lower(text, "_")
}

fn lower(text: &str, between: &str) -> String {
    join(text, between, str::to_lowercase, str::to_lowercase)
}

fn join(text: &str, between: &str, first: Lambda, others: Lambda) -> String {
    let has_small_letters = text.to_uppercase() != text;
    let mut spaced = String::new();
    for c in text.chars() {
        spaced.extend((has_small_letters && c.is_ascii_uppercase()).then_some(' '));
        spaced.push(c);
    }
    let words = spaced.split(SEPARATORS).filter(|word| !word.is_empty()).enumerate();
    let words = words.map(|(index, word)| if index == 0 { first(word) } else { others(word) });
    words.collect::<Vec<_>>().join(between)
}

fn capitalised(word: &str) -> String {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    first.to_uppercase() + &rest.to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_split_as_mason_splits_them() {
        for (name, text, expected) in [
            ("camelCase", "my-shop cart", "myShopCart"),
            ("constantCase", "myShop", "MY_SHOP"),
            ("dotCase", "My/Shop", "my.shop"),
            ("headerCase", "my_shop", "My-Shop"),
            ("lowerCase", "My Shop", "my shop"),
            ("mustacheCase", "a", "{{ a }}"),
            ("paramCase", "MY_SHOP", "my-shop"),
            ("pascalCase", "장바구니 list", "장바구니List"),
            ("pascalDotCase", "my shop", "My.Shop"),
            ("pathCase", "com.shop", "com/shop"),
            ("sentenceCase", "myShop", "My shop"),
            ("snakeCase", "HTTPClient2", "h_t_t_p_client2"),
            ("titleCase", "__my_shop", "My Shop"),
            ("upperCase", "my shop", "MY SHOP"),
        ] {
            assert_eq!(named(name).unwrap()(text), expected, "{name}");
        }
    }
}
