/** Follows which of a client's requests each message of the server answers. It is no API. */
@NullMarked
package dev.pghush.core.internal.conversation;

import org.jspecify.annotations.NullMarked;
