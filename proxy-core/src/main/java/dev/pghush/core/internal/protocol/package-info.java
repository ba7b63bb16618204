/** What the protocol's classes offer beyond their API. It is no API. */
@NullMarked
package dev.pghush.core.internal.protocol;

import org.jspecify.annotations.NullMarked;
