package dev.pghush.core.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.pghush.core.protocol.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ProxyHeaderTest {
    private static final String IPV4 = "\12\1\2\3" + "\12\0\0\1" + "\0\0\0\0";
    private static final String IPV6 = "\375" + "\0".repeat(14) + "\7" + "\0".repeat(20);

    static Stream<Arguments> headers() {
        return Stream.of(
                arguments("PROXY TCP4 10.1.2.3 10.0.0.1 65535 5432\r\n", "10.1.2.3"),
                arguments("PROXY TCP4 10.1.2.3 10.0.0.1 0 0\r\n", "10.1.2.3"),
                arguments("PROXY TCP6 fd00::7 ::1 1 2\r\n", "fd00::7"),
                arguments("PROXY TCP6 ::ffff:10.1.2.3 ::1 1 2\r\n", "10.1.2.3"),
                arguments("PROXY UNKNOWN\r\n", null),
                arguments("PROXY UNKNOWN " + "x".repeat(91) + "\r\n", null),
                arguments(binary(0x21, 0x11, IPV4), "10.1.2.3"),
                arguments(binary(0x21, 0x21, IPV6), "fd00::7"),
                arguments(binary(0x21, 0x11, IPV4 + "\352\0\5\1vpce" + "\4\0\0"), "10.1.2.3"),
                arguments(binary(0x21, 0x11, IPV4 + "\4\17\341" + "\0".repeat(4065)), "10.1.2.3"),
                arguments(binary(0x20, 0x00, ""), null),
                arguments(binary(0x20, 0x11, IPV4), null),
                arguments(binary(0x21, 0x00, ""), null),
                arguments(binary(0x21, 0x31, "\0".repeat(216)), null));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("headers")
    void aHeaderIsReadOnceItIsWholeAndNothingBehindIt(String header, String client) throws Exception {
        for (int length = 0; length < header.length(); length++) {
            ByteBuf part = bytes(header.substring(0, length));
            assertThat(ProxyHeader.read(part)).isNull();
            assertThat(part.readableBytes()).isEqualTo(length);
        }
        ByteBuf in = bytes(header + "next\r\n");
        assertThat(ProxyHeader.read(in))
                .isEqualTo(new ProxyHeader(client == null ? null : InetAddress.getByName(client)));
        assertThat(in.toString(ISO_8859_1)).isEqualTo("next\r\n");
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("POST", "signature"),
                arguments("\r\nGET", "signature"),
                arguments("PROXY \n", "CR LF"),
                arguments("PROXY UNKNOWN " + "x".repeat(92) + "\r\n", "within 107 bytes"),
                arguments("PROXY \r\n", "protocol is not"),
                arguments("PROXY secret 1 2 3 4\r\n", "protocol is not"),
                arguments("PROXY TCP4 10.1.2.3 10.0.0.1 1\r\n", "two ports"),
                arguments("PROXY TCP4 10.1.2.3 10.0.0.1 1 65536\r\n", "two ports"),
                arguments("PROXY TCP4 secret 10.0.0.1 1 2\r\n", "does not fit"),
                arguments("PROXY TCP4 10.1.2.3 ::1 1 2\r\n", "does not fit"),
                arguments("PROXY TCP6 [::1] ::1 1 2\r\n", "does not fit"),
                arguments(binary(0x11, 0x11, IPV4), "version or command"),
                arguments(binary(0x22, 0x11, IPV4), "version or command"),
                arguments(binary(0x21, 0x41, IPV4), "family or transport"),
                arguments(binary(0x21, 0x13, IPV4), "family or transport"),
                arguments(binary(0x21, 0x21, IPV4), "too short"),
                arguments(binary(0x21, 0x11, "x".repeat(4081)).substring(0, 16), "limit of 4096 bytes"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("mistakes")
    void aMistakeIsNamedAndNotQuoted(String header, String cause) {
        assertThatThrownBy(() -> ProxyHeader.read(bytes(header)))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining(cause)
                .hasMessageNotContaining("secret");
    }

    private static String binary(int command, int family, String rest) {
        return "\r\n\r\n\0\r\nQUIT\n" + (char) command + (char) family + (char) (rest.length() >> 8)
                + (char) (rest.length() & 0xff) + rest;
    }

    /** The bytes do not start at index 0, as in a buffer that is reused. */
    private static ByteBuf bytes(String text) {
        return Unpooled.copiedBuffer("old" + text, ISO_8859_1).skipBytes(3);
    }
}
