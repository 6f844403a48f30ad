//! The hosts that a child may reach.

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;

use url::Url;

/// A name or address, `*.` and a domain, or either with a port. No port means 80 and 443.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host {
    /// Lower case, and an IPv6 address in brackets.
    pub name: String,
    pub port: Option<u16>,
}

impl Host {
    /// Takes a URL too, since that is what people paste.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        // A scheme with no default port keeps a written `:80`; its host is then normalised apart.
        let url = if text.contains("://") { text.to_owned() } else { format!("host://{text}") };
        let url = Url::parse(&url).ok()?;
        let name = url::Host::parse(url.host_str()?.trim_end_matches('.')).ok()?.to_string();
        let domain = name.strip_prefix("*.").unwrap_or(&name);
        let plain = |c: char| c.is_ascii_alphanumeric() || ".-_[]:".contains(c);
        domain.chars().all(plain).then_some(Self { name, port: url.port() })
    }

    pub fn loopback(&self) -> Option<IpAddr> {
        match self.name.as_str() {
            "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
            name => name.trim_matches(['[', ']']).parse().ok().filter(IpAddr::is_loopback),
        }
    }

    #[cfg(any(unix, test))]
    pub fn covers(&self, name: &str, port: u16) -> bool {
        let same_name = match self.name.strip_prefix('*') {
            Some(suffix) => name.ends_with(suffix),
            None => self.name == name,
        };
        same_name && self.port.map_or(matches!(port, 80 | 443), |own| own == port)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

#[derive(Clone, Default)]
pub struct Hosts(BTreeSet<Host>);

impl Hosts {
    pub fn add(&mut self, entries: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0.extend(entries.into_iter().filter_map(|text| Host::parse(text.as_ref())));
    }

    /// A lock file names servers; it never opens a wildcard or a port of this machine.
    pub fn add_from_lock_file(&mut self, path: &Path) {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let urls = text.lines().filter_map(|line| line.trim().strip_prefix("url:"));
        let urls = urls.map(|url| url.trim().trim_matches(['"', '\'']));
        let hosts = urls.filter(|url| url.starts_with("http")).filter_map(Host::parse);
        self.0.extend(hosts.filter(|host| host.loopback().is_none() && !host.name.contains('*')));
    }

    pub fn entries(&self) -> impl Iterator<Item = &Host> {
        self.0.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_read_as_people_write_them() {
        for (text, host) in [
            (" Pub.Example.COM. ", Some("pub.example.com")),
            ("https://me:secret@pub.example.com/api", Some("pub.example.com")),
            ("http://127.0.0.1:8080/", Some("127.0.0.1:8080")),
            ("example.com:80", Some("example.com:80")),
            ("[::1]:5037", Some("[::1]:5037")),
            ("*.example.com", Some("*.example.com")),
            ("*", None),
            ("a b", None),
            ("", None),
            ("example.com:99999", None),
        ] {
            assert_eq!(Host::parse(text).map(|host| host.to_string()).as_deref(), host, "{text}");
        }
    }

    #[test]
    fn an_entry_covers_only_its_own_names_and_ports() {
        let covers = |entry, name, port| Host::parse(entry).unwrap().covers(name, port);
        assert!(covers("*.example.com", "a.b.example.com", 443));
        assert!(!covers("*.example.com", "badexample.com", 443));
        assert!(!covers("example.com", "a.example.com", 443));
        assert!(!covers("example.com", "example.com", 22));
        assert!(covers("example.com:22", "example.com", 22));
        assert!(!covers("example.com:22", "example.com", 443));
    }
}
