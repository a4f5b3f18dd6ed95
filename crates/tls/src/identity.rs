//! The names in the certificate of the other side of a TLS connection.

use std::net::IpAddr;

use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

#[derive(PartialEq)]
pub struct Identity {
    /// As RFC 4514 writes it: `CN=shop,O=Example`.
    pub subject: String,
    pub issuer: String,
    /// Each with the number that RFC 5280 gives its kind.
    pub alternative_names: Vec<(u8, String)>,
}

impl Identity {
    /// It checks nothing: TLS has done that.
    pub fn of(der: &[u8]) -> Option<Self> {
        let certificate = Certificate::from_der(der).ok()?.tbs_certificate;
        let names = certificate.get::<SubjectAltName>().ok().flatten().map(|(_, names)| names.0).unwrap_or_default();
        Some(Self {
            subject: certificate.subject.to_string(),
            issuer: certificate.issuer.to_string(),
            alternative_names: names.iter().filter_map(alternative_name).collect(),
        })
    }
}

fn alternative_name(name: &GeneralName) -> Option<(u8, String)> {
    Some(match name {
        GeneralName::Rfc822Name(address) => (1, address.to_string()),
        GeneralName::DnsName(host) => (2, host.to_string()),
        GeneralName::DirectoryName(name) => (4, name.to_string()),
        GeneralName::UniformResourceIdentifier(uri) => (6, uri.to_string()),
        GeneralName::IpAddress(octets) => {
            let address = match <[u8; 4]>::try_from(octets.as_bytes()) {
                Ok(short) => IpAddr::from(short),
                Err(_) => IpAddr::from(<[u8; 16]>::try_from(octets.as_bytes()).ok()?),
            };
            (7, address.to_string())
        }
        _ => return None,
    })
}
