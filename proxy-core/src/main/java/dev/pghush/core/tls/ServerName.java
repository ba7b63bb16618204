package dev.pghush.core.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.ssl.ReferenceCountedOpenSslEngine;
import io.netty.internal.tcnative.SSL;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.StandardConstants;
import org.jspecify.annotations.Nullable;

/**
 * The upstream's host, sent and checked as libpq does it. Java's own rules are those of the web, which refuse a name
 * such as {@code my_db.test}, though Docker Compose and private zones make them.
 */
final class ServerName {
    // The kinds of subject alternative name, from RFC 5280.
    private static final int DNS_NAME = 2;
    private static final int IP_ADDRESS = 7;

    private final String host;
    private final byte @Nullable [] address;

    ServerName(String host) {
        // A dot at the end is for the resolver. No certificate has one.
        this.host = host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
        address = NetUtil.createByteArrayFromIpAddressString(host);
    }

    /** Makes an engine send the name (SNI), by which some services route. An IP address is never sent. */
    void sendWith(SSLEngine engine) {
        if (address != null) {
            return;
        }
        // Both ways go round SNIHostName, which refuses an underscore.
        if (engine instanceof ReferenceCountedOpenSslEngine boringSsl) {
            SSL.setTlsExtHostName(boringSsl.sslPointer(), host);
        } else {
            SSLParameters parameters = engine.getSSLParameters();
            parameters.setServerNames(
                    List.of(new SNIServerName(StandardConstants.SNI_HOST_NAME, host.getBytes(UTF_8)) {}));
            engine.setSSLParameters(parameters);
        }
    }

    /**
     * Checks that a certificate is for this host. Any alternative name may match. The common name counts only if there
     * is no alternative name of the host's own kind, which is a DNS name or an IP address.
     */
    void check(X509Certificate certificate) throws CertificateException {
        List<String> names = alternativeNames(certificate, DNS_NAME);
        List<String> addresses = alternativeNames(certificate, IP_ADDRESS);
        if ((address == null ? names : addresses).isEmpty()) {
            commonName(certificate).ifPresent(names::add);
        }
        if (names.stream().noneMatch(this::hasName) && addresses.stream().noneMatch(this::hasAddress)) {
            throw new CertificateException("its certificate is not for \"" + host + "\"");
        }
    }

    /** A star stands for the whole first label, and for nothing else. */
    private boolean hasName(String name) {
        int dot = host.indexOf('.');
        boolean wildcard = name.length() > 2 && name.startsWith("*.") && dot > 0;
        return wildcard
                ? AsciiString.contentEqualsIgnoreCase(name.substring(1), host.substring(dot))
                : AsciiString.contentEqualsIgnoreCase(name, host);
    }

    private boolean hasAddress(String text) {
        return address != null && Arrays.equals(address, NetUtil.createByteArrayFromIpAddressString(text));
    }

    private static List<String> alternativeNames(X509Certificate certificate, int kind) throws CertificateException {
        List<String> names = new ArrayList<>();
        Collection<List<?>> entries = certificate.getSubjectAlternativeNames();
        if (entries != null) {
            entries.stream()
                    .filter(entry -> entry.get(0).equals(kind))
                    .forEach(entry -> names.add(String.valueOf(entry.get(1))));
        }
        return names;
    }

    /** The first, if the subject has several. */
    @SuppressWarnings("BanJNDI") // LdapName only parses text.
    private static Optional<String> commonName(X509Certificate certificate) throws CertificateException {
        try {
            for (Rdn part : new LdapName(certificate.getSubjectX500Principal().getName()).getRdns()) {
                Attribute name = part.toAttributes().get("CN");
                if (name != null) {
                    return Optional.of(String.valueOf(name.get()));
                }
            }
            return Optional.empty();
        } catch (NamingException e) {
            throw new CertificateException("the subject of its certificate cannot be read", e);
        }
    }
}
