/** Why a session ends, and a session without sockets for those who bring their own. */
@NullMarked
package dev.pghush.core.session;

import org.jspecify.annotations.NullMarked;
