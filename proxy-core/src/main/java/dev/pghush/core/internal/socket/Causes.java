package dev.pghush.core.internal.socket;

import java.io.FileNotFoundException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.util.regex.Pattern;

/** Puts an exception's cause into a few words. */
public final class Causes {
    /** The system call and error number that Netty's native code puts before the reason, and the address after it. */
    private static final Pattern NOISE = Pattern.compile("^\\w+\\(\\.\\.\\) failed[^:]*: |: [^ ]*/[^ ]+$");

    private Causes() {}

    /** The innermost cause, as a user can read it. */
    public static String describe(Throwable problem) {
        Throwable cause = problem;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof UnknownHostException) {
            return "the name does not resolve";
        } else if (cause instanceof FileNotFoundException) {
            return "no such file";
        } else if (cause instanceof ClosedChannelException) {
            return "the connection was closed";
        }
        String message = cause.getMessage();
        return message == null
                ? cause.getClass().getSimpleName()
                : NOISE.matcher(message).replaceAll("");
    }
}
