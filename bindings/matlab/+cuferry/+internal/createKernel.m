function [number, cleanUp] = createKernel(recipe)
%CREATEKERNEL Make a kernel, which lives as long as CLEANUP does.
number = cuferry.internal.gateway('kernel_create', recipe{:});
cleanUp = onCleanup(@() cuferry.internal.gateway('kernel_destroy', number));
end
