function assertFails(identifier, text, action)
%ASSERTFAILS Check that ACTION raises cuferry:IDENTIFIER with TEXT in its message.
try
    action();
catch caught
    assert(strcmp(caught.identifier, ['cuferry:' identifier]), '%s: %s', caught.identifier, caught.message);
    assert(~isempty(strfind(caught.message, text)), '%s', caught.message);
    return
end
error('%s did not fail.', func2str(action));
end
