/** Follows a session in the bytes of both sides, without sockets, and carries out the verdicts. It is no API. */
@NullMarked
package dev.pghush.core.internal.session;

import org.jspecify.annotations.NullMarked;
