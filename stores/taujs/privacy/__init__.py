"""Taking secrets out of an app's strings, before they are stored or served.

    rules        what is secret, as data: names, shapes and places in a path
    words        whether a name announces a secret, and whether a value reads as words
    by_name, by_shape, suspects, spans
                 where the secrets in one string are
    scrub        one string or JSON value without its secrets, query values and controls
    intake       what an app wrote about a request, scrubbed, and the secrets that it held
    known        striking out the values that a request has shown to be secret
    redaction    an episode or a log line, given what is known of its request

Invariants: nothing here does I/O, and the cost is linear in the length of the text.
"""
