package dev.pghush.core.session;

/** The encryption of the two legs of a session, as far as it bears on SCRAM's channel binding. */
public enum Legs {
    /** The client can bind to the certificate that it saw, or the server offers no binding. */
    BINDABLE,
    /** The server offers binding to a client that has no TLS. */
    PLAIN_CLIENT,
    /** Both legs have TLS, with different certificates. */
    OTHER_CERTIFICATE
}
