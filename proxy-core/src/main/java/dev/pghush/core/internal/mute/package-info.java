/** How a session takes part in the sample of a mute. This is no API. */
@NullMarked
package dev.pghush.core.internal.mute;

import org.jspecify.annotations.NullMarked;
