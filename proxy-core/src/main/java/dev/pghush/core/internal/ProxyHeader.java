package dev.pghush.core.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.core.protocol.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/**
 * The header of HAProxy's PROXY protocol, with which a load balancer says whose connection it passes on. Version 1 is a
 * line of text, and version 2 is binary.
 *
 * @param client null if the header names no IP address, as in the balancer's own health check
 */
public record ProxyHeader(@Nullable InetAddress client) {
    /** The longest header that is taken. Version 2 allows 64 KiB, but balancers send a few hundred bytes. */
    public static final int MAX_BYTES = 4096;

    private static final String V1 = "PROXY ";
    private static final int V1_MAX_BYTES = 107;

    private static final String V2 = "\r\n\r\n\0\r\nQUIT\n";

    /** The signature, a byte for version and command, one for family and transport, and the length of the rest. */
    private static final int V2_FIXED_BYTES = 16;

    private static final int COMMAND_LOCAL = 0x20;
    private static final int COMMAND_PROXY = 0x21;
    private static final int FAMILY_IPV4 = 1;
    private static final int FAMILY_IPV6 = 2;
    private static final int FAMILY_UNIX = 3;
    private static final int TRANSPORT_DATAGRAM = 2;

    /** Whether a header can start with this byte. No start-up packet can. */
    public static boolean mayStartWith(byte first) {
        return first == V1.charAt(0) || first == V2.charAt(0);
    }

    /** Whether these bytes, as far as they go, start like a header. This tells one from HTTP's {@code POST}. */
    public static boolean mayStartWith(ByteBuf in) {
        return agrees(in, V1) || agrees(in, V2);
    }

    /**
     * Reads a header, and leaves what follows it.
     *
     * @return null, with nothing consumed, until all of it is there
     * @throws ProtocolException if it is malformed or longer than {@link #MAX_BYTES}
     */
    public static @Nullable ProxyHeader read(ByteBuf in) {
        if (agrees(in, V1)) {
            return readText(in);
        } else if (agrees(in, V2)) {
            return readBinary(in);
        }
        throw malformed("it has the signature of neither version");
    }

    private static boolean agrees(ByteBuf in, String signature) {
        int length = Math.min(in.readableBytes(), signature.length());
        return signature.startsWith(in.toString(in.readerIndex(), length, ISO_8859_1));
    }

    /** Reads a line such as {@code PROXY TCP4 client balancer clientPort balancerPort}. */
    private static @Nullable ProxyHeader readText(ByteBuf in) {
        String text = in.toString(in.readerIndex(), Math.min(in.readableBytes(), V1_MAX_BYTES), ISO_8859_1);
        int end = text.indexOf('\n');
        if (end < 0 && text.length() < V1_MAX_BYTES) {
            return null;
        } else if (end < 0 || text.charAt(end - 1) != '\r') {
            throw malformed("its line does not end in CR LF within " + V1_MAX_BYTES + " bytes");
        }
        String[] words = text.substring(V1.length(), end - 1).split(" ", -1);
        // Whatever follows UNKNOWN is to be ignored.
        InetAddress client = words[0].equals("UNKNOWN") ? null : client(words);
        in.skipBytes(end + 1);
        return new ProxyHeader(client);
    }

    private static InetAddress client(String[] words) {
        boolean ipv6 = words[0].equals("TCP6");
        if (!ipv6 && !words[0].equals("TCP4")) {
            throw malformed("its protocol is not TCP4, TCP6 or UNKNOWN");
        } else if (words.length != 5 || !isPort(words[3]) || !isPort(words[4])) {
            throw malformed("it does not have two addresses and two ports");
        } else if (!isAddress(words[1], ipv6) || !isAddress(words[2], ipv6)) {
            throw malformed("an address does not fit its protocol");
        }
        return address(NetUtil.createByteArrayFromIpAddressString(words[1]));
    }

    private static boolean isPort(String word) {
        return word.matches("[0-9]{1,5}") && Integer.parseInt(word) <= 0xffff;
    }

    private static boolean isAddress(String word, boolean ipv6) {
        // Netty alone would also take brackets and a zone.
        return word.matches("[0-9a-fA-F:.]+")
                && (ipv6 ? NetUtil.isValidIpV6Address(word) : NetUtil.isValidIpV4Address(word))
                && NetUtil.createByteArrayFromIpAddressString(word) != null;
    }

    private static @Nullable ProxyHeader readBinary(ByteBuf in) {
        if (in.readableBytes() < V2_FIXED_BYTES) {
            return null;
        }
        int fields = in.readerIndex() + V2.length();
        int command = in.getUnsignedByte(fields);
        int length = V2_FIXED_BYTES + in.getUnsignedShort(fields + 2);
        if (command != COMMAND_LOCAL && command != COMMAND_PROXY) {
            throw malformed("its version or command is unknown");
        } else if (length > MAX_BYTES) {
            throw malformed("it is longer than the limit of " + MAX_BYTES + " bytes");
        } else if (in.readableBytes() < length) {
            return null;
        }
        ByteBuf rest = in.slice(in.readerIndex() + V2_FIXED_BYTES, length - V2_FIXED_BYTES);
        InetAddress client = command == COMMAND_LOCAL ? null : client(in.getUnsignedByte(fields + 1), rest);
        in.skipBytes(length);
        return new ProxyHeader(client);
    }

    /** The rest holds two addresses, two ports, and then optional fields (TLVs), of which pghush needs none. */
    private static @Nullable InetAddress client(int familyAndTransport, ByteBuf rest) {
        int family = familyAndTransport >> 4;
        if (family > FAMILY_UNIX || (familyAndTransport & 0xf) > TRANSPORT_DATAGRAM) {
            throw malformed("its address family or transport is unknown");
        } else if (family != FAMILY_IPV4 && family != FAMILY_IPV6) {
            return null;
        }
        int size = family == FAMILY_IPV4 ? 4 : 16;
        if (rest.readableBytes() < 2 * size + 2 * Short.BYTES) {
            throw malformed("it is too short for its addresses");
        }
        return address(ByteBufUtil.getBytes(rest, 0, size));
    }

    private static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("an IP address has 4 or 16 bytes", e);
        }
    }

    private static ProtocolException malformed(String cause) {
        return new ProtocolException("its PROXY header is malformed: " + cause);
    }
}
