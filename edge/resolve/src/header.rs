//! The request headers in which the Worker tells the origin about a visitor.

/// Every header below starts with this, and the Worker drops any such header that a visitor sent.
pub const PREFIX: &str = "hopline-";
pub const HOST: &str = "hopline-host";
pub const CLIENT_IP: &str = "hopline-client-ip";
pub const COUNTRY: &str = "hopline-country";
pub const EDGE_SECRET: &str = "hopline-edge-secret";

/// W3C trace context. The Worker replaces a visitor's with its own, or with none.
pub const TRACE_PARENT: &str = "traceparent";
/// A response header on visits that the Worker passed on, which tells them from answers out of KV.
pub const ANSWERED_BY: &str = "hopline-answered-by";
