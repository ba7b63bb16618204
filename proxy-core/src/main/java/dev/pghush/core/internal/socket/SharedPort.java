package dev.pghush.core.internal.socket;

import io.netty.channel.ChannelException;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Leaves a port that is shared by SO_REUSEPORT without losing a connection. Linux ties each new connection to one of the
 * port's listeners, and resets it if that listener closes before accepting it. So a listener first has to stop getting
 * new ones. Two small programs in classic BPF do that, and they need no privilege.
 */
final class SharedPort {
    // From Linux's asm-generic/socket.h, linux/filter.h and netinet/tcp.h.
    private static final int SOL_SOCKET = 1;
    private static final int SO_ATTACH_FILTER = 26;
    private static final int SO_ATTACH_REUSEPORT_CBPF = 51;
    private static final int LOAD_BYTE = 0x30;
    private static final int JUMP_IF_ANY_BIT = 0x45;
    private static final int RETURN = 0x06;
    private static final int TCP_FLAGS_OFFSET = 13;
    private static final int TCP_SYN = 0x02;

    private record Instruction(int code, int skipIfFalse, int value) {}

    private SharedPort() {}

    static void turnAway(LinuxSocket listener) throws IOException {
        // Linux numbers a port's listeners by age, from 0. In a handover the successor is number 1, and gets
        // everything.
        // A number that no listener has is ignored, so the program does no harm once the successor is alone.
        attach(listener, SO_ATTACH_REUSEPORT_CBPF, new Instruction(RETURN, 0, 1));
        // If this listener is number 1 itself, it drops the first packet of each connection. The client sends that
        // again after a second, when this listener has gone.
        attach(
                listener,
                SO_ATTACH_FILTER,
                new Instruction(LOAD_BYTE, 0, TCP_FLAGS_OFFSET),
                new Instruction(JUMP_IF_ANY_BIT, 1, TCP_SYN),
                new Instruction(RETURN, 0, 0),
                new Instruction(RETURN, 0, Integer.MAX_VALUE));
    }

    private static void attach(LinuxSocket socket, int option, Instruction... program) throws IOException {
        ByteBuffer code = direct(program.length * Long.BYTES);
        for (Instruction each : program) {
            code.putShort((short) each.code)
                    .put((byte) 0)
                    .put((byte) each.skipIfFalse)
                    .putInt(each.value);
        }
        // A struct sock_fprog: the number of instructions, padding, and their address.
        ByteBuffer description = direct(2 * Long.BYTES)
                .putShort(0, (short) program.length)
                .putLong(Long.BYTES, Buffer.memoryAddress(code.rewind()));
        try {
            socket.setRawOpt(SOL_SOCKET, option, description);
        } catch (ChannelException refused) {
            throw new IOException(refused);
        } finally {
            Reference.reachabilityFence(code);
        }
    }

    private static ByteBuffer direct(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }
}
